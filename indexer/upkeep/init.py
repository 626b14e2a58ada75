"""`init` from end to end: adopt the folder, index it, and prove that nothing was lost."""

from contextlib import nullcontext

from indexer.call import Call, OpenWorkspace, read_only
from indexer.errors import readable_errors
from indexer.notes.layout import INDEX_FILE
from indexer.recall.recording import turn_store_of
from indexer.review.cost import session_cost
from indexer.sync import line_counts
from indexer.sync.adopt import InitReport, adopt
from indexer.sync.guess_language import with_language
from indexer.sync.refreshing import topic_lines
from indexer.sync.unindexed import unindexed_text
from indexer.text.encoding import decode
from indexer.text.secrets import mask


def init(workspace: OpenWorkspace, dry_run: bool, track_state: bool) -> InitReport:
    if not dry_run:
        with readable_errors():
            workspace.root.mkdir(parents=True, exist_ok=True)
    with workspace.call(adopting=True) as call:
        return _adopt_and_prove(call, dry_run, track_state)


def _adopt_and_prove(call: Call, dry_run: bool, track_state: bool) -> InitReport:
    layout = call.layout = with_language(call.layout)
    unindexed = unindexed_text(call.files(), {})
    with nullcontext(call.files()) if dry_run else call.writing() as files:
        report, plan, old_text = adopt(files, dry_run, track_state, topic_lines(call))
    report.cost = session_cost(files, turn_store_of(call), unindexed, plan if dry_run else None)
    report.tokens_before, report.tokens_after = report.cost.alone, report.cost.with_memidx
    texts = {path: decode(files.writer.read(path) or b"").text for path in files.memory_files}
    if dry_run:
        texts[INDEX_FILE] = decode(plan.index_after or b"").text
        report.result = mask(texts[INDEX_FILE])
        texts[layout.content_file] += decode(plan.content_after or b"").text
    report.lines = len(line_counts.worded_lines(old_text))
    report.lines_kept = line_counts.count_kept(old_text, texts)
    if not dry_run:
        _count_what_is_indexed(call, report, old_text, texts)
    if report.lines_kept < report.lines:
        report.warnings.append(
            f"{INDEX_FILE}: not every line was found afterwards. Run `memidx undo`, and report this."
        )
    call.warn(*report.warnings)
    return report


@read_only
def _count_what_is_indexed(call: Call, report: InitReport, old_text: str, texts: dict[str, str]) -> None:
    view = call.view()
    report.topics, report.blocks = len(view.by_topic), view.block_count
    report.lines_searchable = line_counts.count_searchable(old_text, texts, view)
