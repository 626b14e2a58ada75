"""`init` from end to end: adopt the folder, index it, and prove that nothing was lost."""

from indexer.call import Core
from indexer.notes.layout import INDEX_FILE, Layout
from indexer.review.cost import session_cost
from indexer.search.view import View
from indexer.sync import proof
from indexer.sync.adopt import InitReport, adopt, with_language
from indexer.sync.unindexed import unindexed_text
from indexer.text.encoding import decode


def adopt_and_prove(core: Core, layout: Layout, dry_run: bool, track_state: bool) -> InitReport:
    layout = with_language(layout)
    unindexed = unindexed_text(core.reading(layout), {})
    if dry_run:
        files = core.reading(layout)
        report, plan, old_text = adopt(files, dry_run, track_state, core.summary(layout))
    else:
        with core.writing(layout) as files:
            report, plan, old_text = adopt(files, dry_run, track_state, core.summary(layout))
    report.cost = session_cost(files, core.store(layout), unindexed, plan if dry_run else None)
    report.tokens_before, report.tokens_after = report.cost.alone, report.cost.with_memidx
    texts = {path: decode(files.writer.read(path) or b"").text for path in files.memory_files}
    if dry_run:
        texts[INDEX_FILE] = decode(plan.index_after or b"").text
        texts[layout.content_file] += decode(plan.content_after or b"").text
    report.lines = len(proof.worded_lines(old_text))
    report.lines_kept = proof.count_kept(old_text, texts)

    def look(view: View) -> None:
        report.topics, report.blocks = len(view.by_topic), view.block_count
        report.lines_searchable = proof.count_searchable(old_text, texts, view)

    if not dry_run:
        core.read(layout, look)
    if report.lines_kept < report.lines:
        report.warnings.append(
            f"{INDEX_FILE}: not every line was found afterwards. Run `memidx undo`, and report this."
        )
    core.warn(*report.warnings)
    return report
