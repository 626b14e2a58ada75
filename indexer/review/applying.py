"""The one way that a decision takes effect, whether it was ticked, named or typed."""

from collections.abc import Callable
from dataclasses import replace

from indexer.config import settings
from indexer.config.decisions import DISMISS, Decision
from indexer.config.templates import phrases, template
from indexer.entries.draft import Draft
from indexer.entries.reader import EntryReader
from indexer.errors import MemidxError
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE, load_layout
from indexer.review import checklist, open_review
from indexer.review.checklist import ACCEPT, Mark
from indexer.review.context import ReviewContext
from indexer.review.model import ABOUT_ENTRIES, FIX, TRUST, Applied, Proposal
from indexer.review.proposing import PRUNES, change_of, fingerprint_of, is_spared
from indexer.review.usage import read_last_hits, write_last_hits
from indexer.storage.own_files import common_mode
from indexer.sync import losses
from indexer.sync.moving import move_into
from indexer.sync.overflow import Overflow
from indexer.text.encoding import rewritable
from indexer.text.frames import printable
from indexer.text.size import line_end, split_lines, terminated
from indexer.workspace_files import WorkspaceFiles

Change = Callable[[tuple[str, str], Callable[[EntryReader, Draft], object]], object]  # Given a scope and a plan.


def record(files: WorkspaceFiles, decisions: list[tuple[Decision, str]]) -> None:
    """Append decisions, each with its comment, and let the rest of this command see them."""

    def appended(data: bytes | None) -> bytes:
        decoded = rewritable(settings.FILE_NAME, data)
        newline = line_end(decoded.text)
        earlier = settings.parse_settings(data or b"").review
        lines = (
            decision.line(sum(other.time == decision.time for other in earlier) + number, comment) + newline
            for number, (decision, comment) in enumerate(decisions)
        )
        result = decoded.encode(terminated(decoded.text, newline) + "".join(lines))
        settings.parse_settings(result)
        return result

    if decisions:
        files.writer.edit(settings.FILE_NAME, appended)
        files.layout = load_layout(files.layout.root)


def apply(
    context: ReviewContext,
    accept: list[str] | None,
    dismiss: list[str],
    commit: bool,
    sync: Callable[[], object],
    change: Change,
) -> Applied:
    """`accept` of None takes the marks in REVIEW.md. `sync` refreshes the index, and `change` writes entries."""
    files = context.files
    if commit:
        files.git.require_ready([*files.memory_files, settings.FILE_NAME])
    review = open_review.last_offered(files)
    if review is None:
        raise MemidxError("There is no open review. Run `memidx review` first.")
    marks = checklist.read_marks(files.writer.read(files.layout.review_file))
    choices = {name: mark for name, mark in marks.items() if mark.choice} if accept is None else {}
    for names, choice in ((accept or [], ACCEPT), (dismiss, checklist.DISMISS)):
        choices.update({name.lower(): Mark(choice, "", marks.get(name.lower(), Mark("")).note) for name in names})
    result, offered = Applied(), {proposal.id: proposal for proposal in review.proposals}
    # Those have passed their check, and the first try's own changes would now have them refused.
    begun = open_review.begun(files)
    for name, mark in choices.items():
        is_resumed = name in offered and name in begun and mark.choice in (ACCEPT, checklist.DISMISS)
        if not is_resumed and (refusal := _refusal(context, offered.get(name), mark)):
            result.refused[name] = refusal
        else:
            (result.applied if mark.choice == ACCEPT else result.dismissed).append(offered[name])
    unsaved = files.git.modified([*files.memory_files, settings.FILE_NAME]) if commit else []
    open_review.note_begun(files, [proposal.id for proposal in (*result.applied, *result.dismissed)])
    with files.history.operation("review") as operation:
        _settle_entries(context, result, change)
        _carry_out(context, result, {name: mark.note for name, mark in choices.items()})
        files.writer.edit(files.layout.last_hits_file, lambda data: _last_hits(context, data))
        sync()
        result.changed = list(dict.fromkeys(change.path for change in operation.changes))
    # An earlier apply without --commit may have left the last hits out of git, and an interrupted one anything.
    earlier = [files.layout.last_hits_file, files.layout.audit_file, *unsaved * bool(begun)]
    ours = sorted({*result.changed, *earlier}) if commit else []
    if paths := files.git.modified([path for path in ours if path not in files.git.ignored(ours)], or_untracked=True):
        result.commit = files.git.commit(paths, _commit_message(result))
        result.also_committed = [path for path in paths if path in unsaved]
    done = {proposal.id for proposal in (*result.applied, *result.dismissed)}
    open_review.publish(files, replace(review, proposals=[p for p in review.proposals if p.id not in done]))
    return result


def _refusal(context: ReviewContext, proposal: Proposal | None, mark: Mark) -> str:
    if proposal is None:
        return "is not in the open review. Run `memidx review` to see the ids."
    if mark.choice not in (ACCEPT, checklist.DISMISS):
        return f"is marked [{mark.choice}]. Write [x] to accept it or [-] to dismiss it."
    if proposal.action in ABOUT_ENTRIES:
        matter = context.matters.get(proposal.id)
        is_as_offered = matter and matter.proposal.fingerprint == proposal.fingerprint
        stands = is_as_offered and mark.fingerprint in ("", proposal.fingerprint)
        return "" if stands else "its entries have changed since this was proposed. Run `memidx review` again."
    now = fingerprint_of(context, proposal.action, proposal.topic, proposal.detail)
    if (
        now != proposal.fingerprint
        or mark.fingerprint not in ("", now)
        or (proposal.action != FIX and proposal.topic not in context.topics)
    ):
        return f"{proposal.topic} has changed since this was proposed. Run `memidx review` again."
    if mark.choice == ACCEPT and proposal.action in PRUNES and is_spared(context, proposal.topic):
        return f"{proposal.topic} is now pinned or the current topic, and is left alone."
    return ""


def _settle_entries(context: ReviewContext, result: Applied, change: Change) -> None:
    for chosen in (result.applied, result.dismissed):
        for proposal in [
            proposal for proposal in chosen if proposal.action in ABOUT_ENTRIES and proposal.id in context.matters
        ]:
            matter = context.matters[proposal.id]
            try:
                if plan := matter.settle if chosen is result.applied else matter.on_dismissal:
                    change(matter.scope, plan)
            except MemidxError as error:  # An earlier one may have struck out what this one needs.
                chosen.remove(proposal)
                result.refused[proposal.id] = str(error)


def _carry_out(context: ReviewContext, result: Applied, notes: dict[str, str]) -> None:
    files = context.files
    decisions: list[tuple[Decision, str]] = []
    retired: list[str] = []
    for proposal in (proposal for proposal in result.applied if proposal.action not in ABOUT_ENTRIES):
        made, lines = change_of(context, proposal.action, proposal.topic, proposal.detail)
        decisions += [(decision, notes[proposal.id]) for decision in made]
        retired += lines
    decisions += [
        (Decision(context.usage.now, DISMISS, p.topic, p.basis), notes[p.id])
        for p in result.dismissed
        if p.action != TRUST
    ]
    if retired:
        _require_movable(files)
        for path in (files.layout.content_file, settings.FILE_NAME):
            files.writer.narrow(path, common_mode(files.layout.resolve(INDEX_FILE)))
    losses.take_snapshots(files)
    wanted = {proposal.detail for proposal in result.applied if proposal.action == FIX}
    if lost := [loss for loss in losses.open_losses(files) if f"snapshot {loss.id}" in wanted]:
        losses.restore(files, lost)
    # First, since they hold the words of the lines that are about to go.
    record(files, [pair for pair in decisions if not context.decided.holds(pair[0])])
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
    return data if days == read_last_hits(data, context.view.topic_named) else write_last_hits(days)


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
