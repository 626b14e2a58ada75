"""Writes the two files of cues: the one that git has, and the one in the user's state folder."""

from collections.abc import Iterable
from contextlib import nullcontext, suppress
from functools import partial

from indexer.call import Call
from indexer.errors import MemidxError, describe
from indexer.notes.cue_lines import CueLine, cue_file_text, parse_cue_file
from indexer.notes.layout import LOCAL_CUES, Layout
from indexer.storage.openness import shared_mode
from indexer.storage.writer import redone_if_changed
from indexer.sync import git_files
from indexer.sync.cue_plan import CueChange, CuePlan, plan_cues
from indexer.text.encoding import rewritable
from indexer.text.size import line_end
from indexer.workspace_files import WorkspaceFiles


def has_cues(layout: Layout) -> bool:
    return (layout.root / layout.cues_file).exists() or layout.local_cues_file.exists()


def require_writable(files: WorkspaceFiles) -> None:
    """Raise if cues could not be stored, before a model is paid to write them."""
    path = files.layout.cues_file
    rewritable(path, files.writer.read(path))
    files.writer.require_writable(path)


def change_cues(call: Call, change: CueChange, command: str = "") -> list[str]:
    """Carry out a change: as a step of `undo` if it has a `command`. Returns the workspace's changed files."""
    with call.writing() as files:
        # First, so that no line moves between the two files within the step.
        changed = settle_cues(call) if files.history.is_recording or command else []
        with files.history.operation(command, change) if command else nullcontext():
            return changed + redone_if_changed(lambda: _write(files, plan_cues(call, change)))


def settle_cues(call: Call, is_unasked: bool = False) -> list[str]:
    """Move each line to the file where it may be. The notes are in order without this, so a failure only warns."""
    if not has_cues(call.layout):
        return []

    def attempt() -> list[str]:
        plan = plan_cues(call, CueChange(is_unasked=is_unasked))
        changed = _write(files, plan)
        if plan.leaving_git:
            call.warn(
                f"{call.layout.cues_file}: no longer has the cues of passages that are rewritten, gone or not for git "
                f"({plan.leaving_git:,}). `memidx cues pending` lists any that need new ones."
            )
        return changed

    try:
        with call.writing() as files, files.history.unrecorded():
            # In mid-merge, a passage may be missing or doubled.
            return [] if files.git.unfinished() else redone_if_changed(attempt)
    except (OSError, MemidxError) as error:
        call.warn(f"{describe(error)} Until then the cues of private or deleted passages may stay in git.")
        return []


def purge_cues(call: Call, line_ids: Iterable[str], drop_unplaced: bool = False) -> list[str]:
    """Take away the cues of a text that is withdrawn. A bad file of cues must not stop that, so a failure warns."""
    if not has_cues(call.layout):
        return []
    try:
        return change_cues(call, CueChange(withdraw=set(line_ids), drop_unplaced=drop_unplaced))
    except MemidxError as error:
        call.warn(f"{error} Then run `memidx cues clear` for that note, as the text's cues may still be there.")
        return []


def misplaced_cues(call: Call) -> list[str]:
    """A warning if the file in git has lines that may not be there."""
    path = call.layout.cues_file
    # A file that cannot be read has its own warning, from the search index.
    with suppress(OSError, MemidxError):
        if (call.root / path).exists() and plan_cues(call, CueChange()).leaving_git:
            return [f"{path}: has cues of passages that are gone, struck out, private or ignored. Run `memidx sync`."]
    return []


def _write(files: WorkspaceFiles, plan: CuePlan) -> list[str]:
    path = files.layout.cues_file
    mode = shared_mode(files.layout.root, plan.sources)
    shared, local = with_lines(path, plan.before[path], plan.shared), plan.before[LOCAL_CUES]
    changed = []
    files.writer.narrow(path, mode)
    if shared != plan.before[path]:
        files.writer.require_writable(path)
        # A line on its way between the two files is never in neither.
        both = with_lines(LOCAL_CUES, local, {**parse_cue_file(local or b"").lines, **_by_id(plan.local)}.values())
        files.writer.write(LOCAL_CUES, local, both, 0o600)
        local = both
        if plan.before[path] is None:
            changed += _merge_by_union(files)
        files.writer.write(path, plan.before[path], shared, mode)
        changed.append(path)
    files.writer.write(LOCAL_CUES, local, with_lines(LOCAL_CUES, local, plan.local), 0o600)
    return changed


def _by_id(lines: list[CueLine]) -> dict[str, CueLine]:
    return {line.id: line for line in lines}


def with_lines(name: str, data: bytes | None, lines: Iterable[CueLine]) -> bytes | None:
    """A file of cues with these lines in place of its own, saved the way that it was. None is no file."""
    file, wanted = parse_cue_file(data or b""), set(lines)
    if wanted == set(file.lines.values()) and not file.is_untidy:
        return data
    decoded = rewritable(name, data)
    text = cue_file_text(wanted, file.unread, line_end(decoded.text))
    return decoded.encode(text) if text else None


def _merge_by_union(files: WorkspaceFiles) -> list[str]:
    """Add the file's line to .gitattributes, which an `init` of an earlier release did not write."""
    add_line = partial(git_files.with_further_line, line=git_files.union_line(files.layout.cues_file))
    return [git_files.ATTRIBUTES] if files.writer.edit(git_files.ATTRIBUTES, add_line) else []


def reverted_cues(
    name: str, before: bytes | None, after: bytes | None, current: dict[str, bytes | None]
) -> dict[str, bytes | None]:
    """Both files, with one change to one of them taken back. A line that it added may since have moved to the other."""
    old, new = (parse_cue_file(data or b"").lines for data in (before, after))
    added = new.keys() - old.keys()
    reverted = {}
    for path, data in current.items():
        lines = {line_id: line for line_id, line in parse_cue_file(data or b"").lines.items() if line_id not in added}
        if path == name:
            lines.update({line_id: line for line_id, line in old.items() if line_id not in new})
        reverted[path] = with_lines(path, data, lines.values())
    return reverted
