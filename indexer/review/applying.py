"""The one way that a decision takes effect, whether it was ticked, named or typed."""

from dataclasses import replace
from functools import partial

from indexer.adoption import require_settings
from indexer.call import Call
from indexer.config import settings
from indexer.config.templates import phrases, template
from indexer.entries.transaction import EntryTransaction
from indexer.errors import MemidxError
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE
from indexer.review import open_review
from indexer.review.choosing import Chosen, choose
from indexer.review.context import ReviewContext
from indexer.review.decision_log import record_decisions
from indexer.review.last_hits import encode_last_hits, parse_last_hits
from indexer.review.model import ABOUT_ENTRIES, FIX, TRUST, Applied
from indexer.storage.own_files import common_mode
from indexer.sync import losses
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
        decided_files = [*files.memory_files, settings.FILE_NAME]
        if commit:
            files.git.require_ready(decided_files)
        chosen = choose(call, accept, dismiss)
        result = chosen.result
        unsaved = files.git.modified(decided_files) if commit else []
        is_resumed = bool(open_review.begun(files))
        open_review.note_begun(files, [proposal.id for proposal in (*result.applied, *result.dismissed)])
        with files.history.operation("review") as operation:
            _settle_entries(tx, chosen)
            _carry_out(files, chosen)
            files.writer.edit(files.layout.last_hits_file, partial(_last_hits, chosen.context))
            sync_index(call)
            result.changed = list(dict.fromkeys(change.path for change in operation.changes))
        if commit:
            _commit(files, result, unsaved, is_resumed)
        done = {proposal.id for proposal in (*result.applied, *result.dismissed)}
        still_open = [proposal for proposal in chosen.review.proposals if proposal.id not in done]
        open_review.publish(files, replace(chosen.review, proposals=still_open))
    call.warn(*(f"{path}: had uncommitted edits, which are in the commit too." for path in result.also_committed))
    return result


def _commit(files: WorkspaceFiles, result: Applied, unsaved: list[str], is_resumed: bool) -> None:
    # An earlier apply without --commit may have left the last hits out of git, and an interrupted one anything.
    ours = {*result.changed, files.layout.last_hits_file, files.layout.audit_file}
    if is_resumed:
        ours.update(unsaved)
    paths = files.git.modified(sorted(ours - files.git.ignored(sorted(ours))), or_untracked=True)
    if paths:
        result.commit = files.git.commit(paths, _commit_message(result))
        result.also_committed = [path for path in paths if path in unsaved]


def _settle_entries(tx: EntryTransaction, chosen: Chosen) -> None:
    result = chosen.result
    for proposals, is_accepted in ((result.applied, True), (result.dismissed, False)):
        for proposal in list(proposals):
            matter = chosen.matters.get(proposal.id)
            if matter is None or proposal.action not in ABOUT_ENTRIES:
                continue
            rule = matter.settle if is_accepted else matter.on_dismissal
            if rule is None:
                continue
            try:
                with tx.call.on_branch(*matter.scope):
                    tx.change("review", None, rule)
            except MemidxError as error:  # An earlier one may have struck out what this one needs.
                proposals.remove(proposal)
                result.refused[proposal.id] = str(error)


def _carry_out(files: WorkspaceFiles, chosen: Chosen) -> None:
    result, retired = chosen.result, chosen.retired_lines
    dismissals = [chosen.dismissal(proposal) for proposal in result.dismissed if proposal.action != TRUST]
    decisions = [*chosen.decisions, *dismissals]
    if retired:
        _require_movable(files)
        for path in (files.layout.content_file, settings.FILE_NAME):
            files.writer.narrow(path, common_mode(files.layout.resolve(INDEX_FILE)))
    losses.take_snapshots(files)
    wanted = {proposal.detail for proposal in result.applied if proposal.action == FIX}
    if lost := [loss for loss in losses.open_losses(files) if f"snapshot {loss.id}" in wanted]:
        losses.restore(files, lost)
    # First, since they hold the words of the lines that are about to go.
    record_decisions(files, [pair for pair in decisions if not chosen.context.decided.holds(pair[0])])
    if retired:
        _retire(files, retired)


def _require_movable(files: WorkspaceFiles) -> None:
    if len(ignored := files.git.ignored(list(files.memory_files))) == 1:
        raise MemidxError(
            f"git ignores only {ignored.pop()}, so no line can move between the two. Ignore both or neither."
        )
    for path in files.memory_files:
        files.writer.require_writable(path)
        rewritable(path, files.writer.read(path))


def _retire(files: WorkspaceFiles, lines: list[str]) -> None:
    """A hand-written line may hold a fact, so it leaves the index for the content file, where search finds it."""
    path, language = files.layout.content_file, files.layout.settings.language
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


def _last_hits(context: ReviewContext, data: bytes | None) -> bytes | None:
    days = {name: hit[:10] for name in context.topics if (hit := context.usage.last_hit(name))}
    return data if days == parse_last_hits(data, context.view.topic_named) else encode_last_hits(days)


def _commit_message(result: Applied) -> str:
    counts = [
        f"{verb} {len(group)}" for verb, group in (("apply", result.applied), ("dismiss", result.dismissed)) if group
    ]
    lines = [
        f"- {p.action} {p.topic}" + f" ({p.detail})" * (bool(p.detail) and p.action not in (FIX, *ABOUT_ENTRIES))
        for p in result.applied
    ]
    lines += [
        f"- drop an import from {p.topic}" if p.action == TRUST else f"- keep {p.topic} as it is (not: {p.action})"
        for p in result.dismissed
    ]
    return printable(f"Review memory: {', '.join(counts) or 'record last hits'}\n\n" + "\n".join(lines))
