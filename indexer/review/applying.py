"""The writing half of applying a review: it carries out the chosen proposals, and may commit the result."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from indexer.adoption import require_settings
from indexer.call import Call, read_only
from indexer.config import settings
from indexer.config.decisions import DISMISS
from indexer.config.templates import phrases, template
from indexer.entries.transaction import EntryTransaction
from indexer.errors import MemidxError
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE, LOCAL_CUES
from indexer.review import open_review
from indexer.review.checks.mending import path_of
from indexer.review.choosing import Chosen, choose
from indexer.review.context import ReviewContext
from indexer.review.decision_log import record_decisions
from indexer.review.last_hits import encode_last_hits, parse_last_hits
from indexer.review.model import ABOUT_ENTRIES, CUE, FIX, TRUST, Applied
from indexer.review.mutes import add_mutes
from indexer.review.note_fixes import fix_notes
from indexer.review.topic_proposals import restore_detail
from indexer.storage.own_files import common_mode
from indexer.sync import losses
from indexer.sync.cue_files import change_cues
from indexer.sync.cue_plan import CueChange
from indexer.sync.moving import move_into
from indexer.sync.overflow import Overflow
from indexer.sync.refreshing import sync_index, tidy_turn_state
from indexer.text.encoding import rewritable
from indexer.text.frames import printable
from indexer.text.size import split_lines
from indexer.workspace_files import WorkspaceFiles


def apply(call: Call, accept: list[str] | None, dismiss: list[str], commit: bool) -> Applied:
    """Carry out the named proposals or, with `accept` of None, those that are marked in REVIEW.md."""
    require_settings(call.root)
    tidy_turn_state(call)  # Before the lock: a first index can take long.
    with call.writing() as files:
        tx = EntryTransaction(call, files)
        if commit:
            require_ready_to_commit(files)
        chosen = choose(call, accept, dismiss)
        result = chosen.result
        notes = sorted({path_of(mend) for mends in chosen.mends.values() for mend in mends})
        if commit and notes:
            files.git.require_ready(notes)
        is_resumed = bool(open_review.interrupted_ids(files))
        if is_resumed:  # Those that it has mended need no more fixes, but still belong in the commit.
            notes += [
                change.path for change in files.history.journal.operations[-1].changes if change.path != LOCAL_CUES
            ]
        uncommitted = files.git.modified(list(dict.fromkeys([*_own_files(files), *notes]))) if commit else []
        chosen_ids = [proposal.id for proposal in (*result.applied, *result.dismissed)]
        open_review.note_apply_begun(files, chosen_ids)
        with files.history.operation("review") as operation:
            _give_cues(call, result)  # First, while the blocks have the ids that the proposals name.
            fix_notes(tx, chosen)
            _settle_entries(tx, chosen)
            _change_index(files, chosen, _struck_whole(call, chosen))
            add_mutes(files, chosen.mutes)
            mode = common_mode(files.layout.resolve(INDEX_FILE))
            files.writer.narrow(files.layout.last_hits_file, mode)
            files.writer.edit(files.layout.last_hits_file, partial(_renewed_last_hits, chosen.context), mode)
            _, plan = sync_index(call)
            if commit and plan.sources and (unread := chosen.context.sources.difference(plan.sources)):
                raise MemidxError(f"{min(unread)}: could not be read just now, so nothing was committed. Try again.")
            result.changed = list(dict.fromkeys(change.path for change in operation.changes))
        if commit:
            _commit(files, result, uncommitted, is_resumed)
        settled_ids = {proposal.id for proposal in (*result.applied, *result.dismissed)}
        still_open = [proposal for proposal in chosen.review.proposals if proposal.id not in settled_ids]
        open_review.publish(files, replace(chosen.review, proposals=still_open))
    call.warn(*(f"{path}: had uncommitted edits, which are in the commit too." for path in result.also_committed))
    return result


@read_only
def _struck_whole(call: Call, chosen: Chosen) -> set[str]:
    """The topics of which the fixes have left nothing."""
    fixed = {proposal.topic for proposal in chosen.result.applied if proposal.id in chosen.mends}
    return fixed - call.view().by_topic.keys() if fixed else set()


def _own_files(files: WorkspaceFiles) -> list[str]:
    return [*files.memory_files, settings.FILE_NAME, files.layout.cues_file]


def require_ready_to_commit(files: WorkspaceFiles) -> None:
    files.git.require_ready(_own_files(files))


def _commit(files: WorkspaceFiles, result: Applied, uncommitted: list[str], is_resumed: bool) -> None:
    # An earlier apply without --commit may have left the last hits out of git, and an interrupted one anything.
    ours = {*result.changed, files.layout.last_hits_file, files.layout.audit_file} - {LOCAL_CUES}
    if is_resumed:
        ours.update(uncommitted)
    ignored = files.git.ignored(sorted(ours))
    paths = files.git.modified(sorted(ours - ignored), or_untracked=True)
    if paths:
        result.commit = files.git.commit(paths, _commit_message(result))
        result.also_committed = [path for path in paths if path in uncommitted]


def _give_cues(call: Call, result: Applied) -> None:
    cues: dict[str, list[str]] = defaultdict(list)
    for proposal in result.applied:
        if proposal.action == CUE:
            cues[proposal.passage] += proposal.detail.split(", ")
    if cues:
        change_cues(call, CueChange(add=cues, is_partial=True))


def _settle_entries(tx: EntryTransaction, chosen: Chosen) -> None:
    """Carry out the proposals about entries. One that fails is moved to the refused."""
    result = chosen.result
    for proposals, is_accepted in ((result.applied, True), (result.dismissed, False)):
        for proposal in list(proposals):
            offer = chosen.entry_proposals.get(proposal.id)
            if offer is None or proposal.action not in ABOUT_ENTRIES:
                continue
            rule = offer.settle if is_accepted else offer.on_dismissal
            if rule is None:
                continue
            try:
                with tx.call.on_branch(*offer.scope):
                    tx.change("review", None, rule)
            except MemidxError as error:  # An earlier one may have struck out what this one needs.
                proposals.remove(proposal)
                result.refused[proposal.id] = str(error)


def _change_index(files: WorkspaceFiles, chosen: Chosen, struck_whole: set[str]) -> None:
    """Restore lost text, record the decisions, and retire the hand-written lines that they replace."""
    result = chosen.result
    dismissals = [chosen.dismissal(proposal) for proposal in result.dismissed if proposal.action != TRUST]
    new_decisions = [
        (decision, comment)
        for decision, comment in (*chosen.decisions, *dismissals)
        if not chosen.context.decided.holds(decision)
        and (decision.action == DISMISS or decision.topic not in struck_whole)
    ]
    if chosen.retired_lines:
        _require_movable(files)
        files.writer.narrow(files.layout.content_file, common_mode(files.layout.resolve(INDEX_FILE)))
    losses.take_snapshots(files)
    fixes = {proposal.detail for proposal in result.applied if proposal.action == FIX}
    to_restore = [loss for loss in losses.open_losses(files) if restore_detail(loss) in fixes]
    if to_restore:
        losses.restore(files, to_restore)
    # The decisions come first, since they hold the words of the lines that are about to go.
    record_decisions(files, new_decisions)
    if chosen.retired_lines:
        _retire(files, chosen.retired_lines)


def _require_movable(files: WorkspaceFiles) -> None:
    ignored = files.git.ignored(list(files.memory_files))
    if len(ignored) == 1:
        raise MemidxError(
            f"git ignores only {ignored.pop()}, so no line can move between the two. Ignore both or neither."
        )
    for path in files.memory_files:
        files.writer.require_writable(path)
        rewritable(path, files.writer.read(path))


def _retire(files: WorkspaceFiles, lines: list[str]) -> None:
    """Move hand-written index lines to the content file. They may hold facts, which search still finds there."""
    path = files.layout.content_file
    language = files.layout.settings.language
    bullets = [line if line.lstrip().startswith(("- ", "* ")) else f"- {line}" for line in lines]
    source = Overflow([f"## {phrases(language)['retired']}\n", "\n", *(f"{line.strip()}\n" for line in bullets)])
    for piece in source.pieces:
        source.take(piece)

    def with_lines(data: bytes | None) -> bytes:
        decoded = rewritable(path, template(language, CONTENT_NAME).encode() if data is None else data)
        return decoded.encode(move_into(source, INDEX_FILE, decoded.text, path, ""))

    def without_lines(data: bytes | None) -> bytes:
        decoded = rewritable(INDEX_FILE, data)
        return decoded.encode("".join(line for line in split_lines(decoded.text) if line.rstrip("\r\n") not in lines))

    files.writer.edit(path, with_lines, common_mode(files.layout.resolve(INDEX_FILE)))
    files.writer.edit(INDEX_FILE, without_lines)
    losses.take_snapshots(files, ours=True)


def _renewed_last_hits(context: ReviewContext, data: bytes | None) -> bytes | None:
    """The file of last hits with the days that are now known. If those are the same, its bytes stay as they are."""
    days = {topic: time[:10] for topic in context.topics if (time := context.usage.last_hit(topic))}
    return data if days == parse_last_hits(data, context.view.topics_called) else encode_last_hits(days)


def _commit_message(result: Applied) -> str:
    counts = []
    if result.applied:
        counts.append(f"apply {len(result.applied)}")
    if result.dismissed:
        counts.append(f"dismiss {len(result.dismissed)}")
    lines = []
    for proposal in result.applied:
        if proposal.detail and proposal.action not in (FIX, *ABOUT_ENTRIES):
            lines.append(f"- {proposal.action} {proposal.topic} ({proposal.detail})")
        else:
            lines.append(f"- {proposal.action} {proposal.topic}")
    for proposal in result.dismissed:
        if proposal.action == TRUST:
            lines.append(f"- drop an import from {proposal.topic}")
        else:
            lines.append(f"- keep {proposal.topic} as it is (not: {proposal.action})")
    summary = ", ".join(counts) or "record last hits"
    return printable(f"Review memory: {summary}\n\n" + "\n".join(lines))
