"""`init` from end to end: adopt the folder, index it, and prove that nothing was lost."""

from contextlib import nullcontext
from pathlib import Path

from indexer import checkouts
from indexer.adoption import hidden_memory
from indexer.call import Call, OpenWorkspace, read_only
from indexer.errors import MemidxError, readable_errors
from indexer.notes.claude_folders import project_of_folder
from indexer.notes.layout import INDEX_FILE
from indexer.recall.recording import turn_store_of
from indexer.relocation import before_adoption, take_note
from indexer.resolving import memories_behind
from indexer.review.cost import session_cost
from indexer.sync import line_counts, slimming
from indexer.sync.adopt import InitReport, adopt, with_instruction_files
from indexer.sync.guess_language import with_language
from indexer.sync.profile import muted_entries
from indexer.sync.refreshing import topic_lines
from indexer.sync.unindexed import unindexed_text
from indexer.text.encoding import decode
from indexer.text.secrets import mask


def init(workspace: OpenWorkspace, dry_run: bool, track_state: bool, slim: bool) -> InitReport:
    if not dry_run:
        with readable_errors():
            workspace.root.mkdir(parents=True, exist_ok=True)
            before_adoption(str(workspace.root))
    with workspace.call(adopting=True) as call:
        return _adopt_and_prove(call, dry_run, track_state, slim)


def _adopt_and_prove(call: Call, dry_run: bool, track_state: bool, slim: bool) -> InitReport:
    layout = call.layout = with_language(with_instruction_files(call.layout))
    project = project_of_folder(call.root)
    if slim and (project or layout.kind == "hermes"):
        raise MemidxError(
            f"{call.root}: lies outside its project, so text that moved here would leave the repository. Nothing was "
            "changed. To keep the memory in the project instead, copy its notes into a folder memory/ there, and run "
            "this again."
        )
    unindexed = unindexed_text(call.files(), {})
    with nullcontext(call.files()) if dry_run else call.writing() as files:
        report, plan, old_text, slimmed = adopt(
            files, dry_run, track_state, slim, topic_lines(call), muted_entries(call)
        )
        if not dry_run:
            take_note(str(call.root), serves=str(project or _bare_repository_of(call.root)))
    report.cost = session_cost(files, turn_store_of(call), unindexed, plan if dry_run else None)
    report.tokens_before, report.tokens_after = report.cost.alone, report.cost.with_memidx
    texts = {path: decode(files.writer.read(path) or b"").text for path in files.memory_files}
    if dry_run:
        texts[INDEX_FILE] = decode(plan.index_after or b"").text
        report.result = None if slimmed else mask(texts[INDEX_FILE])  # Its plan does not know the new topics.
        texts[layout.content_file] += decode(slimmed[-1].content_after if slimmed else b"").text
        texts[layout.content_file] += decode(plan.content_after or b"").text
    report.lines = len(line_counts.worded_lines(old_text))
    report.lines_kept = line_counts.count_kept(old_text, texts)
    moved_text = "".join(one.moved_text for one in slimmed)
    report.slimmed_lines = len(line_counts.worded_lines(moved_text))
    report.slimmed_lines_kept = line_counts.count_kept(moved_text, texts)
    as_they_were = {one.file.path: one.file for one in slimmed}
    report.instructions = [
        as_they_were.get(file.path, file) for file in slimming.costs(project or call.root, call.root)
    ]
    if not dry_run:
        _count_what_is_indexed(call, report, old_text, moved_text, texts)
    if report.lines_kept < report.lines or report.slimmed_lines_kept < report.slimmed_lines:
        report.warnings.append(
            f"{INDEX_FILE}: not every line was found afterwards. Run `memidx undo`, and report this."
        )
    if not project:
        report.warnings += [
            hidden_memory(other, call.root) for other in memories_behind(str(call.root), str(call.root))
        ]
    call.warn(*report.warnings)
    return report


def _bare_repository_of(root: Path) -> str:
    """The repository, if this is the top of one of its worktrees and it has no main checkout to hold the memory."""
    project = checkouts.project_of(str(root))
    return project if checkouts.top_of(str(root)) == str(root) != project and checkouts.is_bare(project) else ""


@read_only
def _count_what_is_indexed(
    call: Call, report: InitReport, old_text: str, moved_text: str, texts: dict[str, str]
) -> None:
    view = call.view()
    report.topics, report.blocks = len(view.by_topic), view.block_count
    report.lines_searchable = line_counts.count_searchable(old_text, texts, view)
    report.slimmed_lines_searchable = line_counts.count_searchable(moved_text, texts, view)
