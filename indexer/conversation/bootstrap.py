"""What a new conversation should start with."""

from contextlib import suppress
from dataclasses import dataclass

from indexer.call import Call, read_only
from indexer.config.templates import phrases
from indexer.errors import MemidxError
from indexer.notes import region
from indexer.notes.front_matter import read_front_matter
from indexer.notes.host_text import prose
from indexer.notes.layout import INDEX_FILE
from indexer.notes.parse import bare_lines
from indexer.notes.scan import is_excluded
from indexer.recall.muting import muted_blocks
from indexer.recall.recording import latest_ledger
from indexer.recall.results import CurrentTopic
from indexer.recall.topic_file import summary_lines
from indexer.sync.plan import open_page, plan_sync
from indexer.sync.profile import muted_entries
from indexer.text.encoding import decode
from indexer.text.secrets import mask
from indexer.text.size import estimate_tokens
from indexer.workspace_files import WorkspaceFiles

_MOVED_TOPICS_NAMED = 5
_WAIT_TO_MARK_MOVES = 0.2


@dataclass(frozen=True)
class Bootstrap:
    text: str
    tokens: int
    topic: str | None
    summary: str


def _index_text(call: Call, summary: list[str], as_on_disk: bool) -> str:
    files = call.files()
    data = (
        files.writer.read(INDEX_FILE)
        if as_on_disk
        else plan_sync(files, "none", summary, muted_entries(call)).index_after
    )
    lines = bare_lines(decode(data or b"").text)
    if is_excluded(files.layout, INDEX_FILE) or read_front_matter(lines).private:
        return ""
    return mask("\n".join(line for line in lines if not region.is_marker(line))).strip()


def index_alone(call: Call, as_on_disk: bool) -> str:
    return _index_text(call, [], as_on_disk)


def standing_text(call: Call) -> str:
    """What is written by hand in MEMORY.md, without its title. It is empty if that is all."""
    files = call.files()
    lines = open_page(files, decode(files.writer.read(INDEX_FILE) or b"").text).lines
    header = read_front_matter(lines)
    if is_excluded(files.layout, INDEX_FILE) or header.private:
        return ""
    text = mask(prose("".join(lines[header.length :]).replace("\r\n", "\n"))).strip()
    return text.partition("\n")[2].strip() if text.startswith("# ") else text


def _unannounced_moves(files: WorkspaceFiles) -> list[str]:
    """One line about the text that has moved since the last conversation began. Marks it as announced."""
    journal = files.history.journal
    moves = [op for op in journal.operations if op.moved and not op.undone and op.id > journal.announced]
    if not moves:
        return []
    journal.announced = moves[-1].id
    topics = list(dict.fromkeys(topic for op in moves for topic in op.moved))
    more = len(topics) - _MOVED_TOPICS_NAMED
    named = ", ".join(topics[:_MOVED_TOPICS_NAMED]) + (f" (+{more})" if more > 0 else "")
    template = phrases(files.layout.settings.language)["moved"]
    return [template.format(content=files.layout.content_file, date=moves[-1].time[:10], topics=named)]


@read_only
def _current_unless_muted(call: Call) -> CurrentTopic:
    """The current topic. If any of it is muted its summary is left out, as that may be the muted sentence."""
    ledger = latest_ledger(call)
    view, current = ledger.view, ledger.current
    muted = muted_blocks(view, ledger.store.layout.settings.review)
    if muted.isdisjoint(view.by_topic.get(current.topic or "", ())):
        return current
    return CurrentTopic(current.topic)


def bootstrap(call: Call, with_index: bool = True, as_on_disk: bool = False) -> Bootstrap:
    """The opening text. Its index is as a sync would leave it, or `as_on_disk`, which is quick enough for a hook."""
    files = call.files()
    moves = _unannounced_moves(files)
    if moves:
        # If they cannot be marked as announced, they are announced again next time.
        with suppress(OSError, MemidxError), call.writing(_WAIT_TO_MARK_MOVES) as locked_files:
            moves = _unannounced_moves(locked_files)
    current = _current_unless_muted(call)
    summary = summary_lines(current, call.layout.settings.language)
    index = _index_text(call, summary, as_on_disk)
    topic_text = "\n".join(summary)
    parts = [index if with_index else "", "" if topic_text in index else topic_text, *moves]
    text = "\n\n".join(filter(None, parts))
    return Bootstrap(text, estimate_tokens(text), current.topic, current.summary)
