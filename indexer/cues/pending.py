"""Which passages still lack cues, and in what order they are worth a model's time."""

from collections import Counter

from indexer.call import Call, read_only
from indexer.config.templates import template
from indexer.cues.languages import languages_typed, named
from indexer.cues.model import CueCoverage, Passage, PendingCues
from indexer.errors import require_positive
from indexer.notes.host_text import prose
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import CONTENT_KINDS
from indexer.recall.muting import muted_blocks
from indexer.recall.recording import latest_ledger
from indexer.review.usage import Usage
from indexer.search.catalog import Row
from indexer.search.cue_marks import passage_of_row
from indexer.search.view import View
from indexer.text.frames import printable


def needs_cues(row: Row, again: bool = False) -> bool:
    """Whether a block is pending. With `again`, one that has cues is too."""
    return row.kind in CONTENT_KINDS and (not row.cue_lines or row.wants_more_cues or (again and row.cues_length > 0))


def coverage(view: View) -> CueCoverage:
    rows = [row for row in view.live.values() if row.kind in CONTENT_KINDS]
    covered = sum(not needs_cues(row) for row in rows)
    return CueCoverage(covered, len(rows), round(covered / max(1, len(rows)), 4))


@read_only
def pending(call: Call, limit: int | None, languages: list[str], again: bool = False) -> PendingCues:
    """The first passages that lack cues, or with no limit all. Of copies it gives one, whose cues the rest share."""
    if limit is not None:
        require_positive("limit", limit)
    ledger = latest_ledger(call)
    view, usage = ledger.view, Usage(ledger)
    numbers = _most_useful_first(call, view, usage, again)
    languages = named(languages) or languages_typed(usage.turns, view, call.layout.settings.language)
    instructions = template(call.layout.settings.language, "cues.md").format(languages=", ".join(languages))
    passages = [passage_at(view, number) for number in numbers[:limit]]
    return PendingCues(passages, len(numbers) - len(passages), languages, instructions.strip())


def passage_at(view: View, number: int) -> Passage:
    row, document = view.live[number], view.document(number)
    headings = " › ".join(filter(None, (row.topic, document.subheadings)))
    text = printable(document.text if row.record else prose(document.text))
    return Passage(row.id, headings, row.path, row.start_line, row.end_line, text)


def _most_useful_first(call: Call, view: View, usage: Usage, again: bool) -> list[int]:
    decisions = call.layout.settings.review
    muted, pinned = muted_blocks(view, decisions), view.decided(decisions).pinned
    # The agent had to find these for itself.
    missed = Counter(topic for turn in usage.turns for topic in turn.topics - set(turn.hits["message"]))
    used = {topic for topic in view.by_topic if usage.last_hit(topic) or topic in pinned}

    def sort_key(number: int) -> tuple[object, ...]:
        row = view.live[number]
        is_seldom_recalled = number in muted or row.path == INDEX_FILE  # The model has all of that file anyway.
        # An entry has the fewest words of its own to be found by.
        return is_seldom_recalled, -missed[row.topic], not row.record, row.topic not in used, view.tie_break(number)

    lacking = (number for number, row in view.live.items() if needs_cues(row, again))
    first_of_each: dict[tuple[str, str], int] = {}
    for number in sorted(lacking, key=sort_key):
        first_of_each.setdefault(passage_of_row(view.live[number]), number)
    return list(first_of_each.values())
