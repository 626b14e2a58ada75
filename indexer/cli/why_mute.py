"""Commands to see what recall did and to steer it: why and mute."""

import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from indexer import clock
from indexer.cli.opening import opened, opened_with_personal, wants_personal
from indexer.cli.output import Result, count, cues_named, one_line, prints_result

if TYPE_CHECKING:
    from indexer.review.mutes import Muted
    from indexer.review.why import AddedBlock, ChangedEntry, ExplainedTurn, ReadNote, Why

_MESSAGE_SHOWN = 70  # Characters.
_WORDS_SHOWN = 6
_UNUSED_TO_BE_NOISE = 2  # Turns of a session.
_NOISY_TOPICS_NAMED = 3
_VERBS = {"passage": "Added", "pointer": "Pointed to", "held": "Sent before"}


def _ago(time: str) -> str:
    seconds = clock.now() - clock.seconds(time)
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


def _when_and_where(turn: "ExplainedTurn") -> str:
    return f"{_ago(turn.time)} in {turn.host}" if turn.host else _ago(turn.time)


def _quoted(turn: "ExplainedTurn") -> str:
    message = one_line(turn.message)
    if not message:
        return "(message not shown)"
    return f"“{message[:_MESSAGE_SHOWN]}…”" if len(message) > _MESSAGE_SHOWN else f"“{message}”"


def _place(path: str | None, first: int | None, last: int | None) -> str:
    if path and first and last:
        return f"{path}:{first}-{last}"
    return path or ""


def _short(block_id: str) -> str:
    """A block's id as it is typed. Only a hash is cut: an imported id may be any word, and share its start."""
    return block_id[:8] if re.fullmatch("[0-9a-f]{12}", block_id) else shlex.quote(block_id)


def _row(label: str, text: str) -> str:
    return f"  {label:12} {one_line(text)}"


def _source(added: "AddedBlock") -> str:
    parts = [
        _place(added.path, added.start_line, added.end_line),
        f"[{_short(added.id)}]" if added.id else "(since edited)",
    ]
    if added.muted:
        parts.append("(now muted)")
    return " ".join(filter(None, parts))


def _grounds(added: "AddedBlock") -> str:
    parts = [": ".join(filter(None, (added.reason, ", ".join(added.words[:_WORDS_SHOWN]))))]
    if added.cues:
        parts.append(f"by {cues_named(added.cues)}")
    if added.chance is not None:
        parts.append(f"{added.chance:.0%} likely")
    if added.tokens:
        parts.append(count(added.tokens, "token"))
    return "; ".join(filter(None, parts))


def _what_was_read(read: "ReadNote") -> str:
    place, topics = _place(read.path, read.first_line, read.last_line), ", ".join(read.topics)
    return f"{topics} ({place})" if place and topics else place or topics


def _what_was_changed(entry: "ChangedEntry") -> str:
    return f"“{entry.content}”  {_place(entry.path, entry.start_line, entry.end_line)} [{_short(entry.id)}]"


def _turn_rows(turn: "ExplainedTurn") -> Iterator[str]:
    for added in turn.added:
        yield f"  {_VERBS.get(added.form, 'Added'):12} {one_line(added.topic)}  {one_line(_source(added))}"
        if grounds := _grounds(added):
            yield _row("", grounds)
    if turn.withheld:
        yield _row("Not shown", f"{count(turn.withheld, 'passage')}, now private, excluded or gone")
    if not turn.tokens and (turn.silence or not turn.added):
        yield _row("Silent", turn.silence or "no reason was logged")
    if turn.asked:
        yield _row("Asked", f"the agent to `{turn.asked}`, if the message calls for that")
    for entry in turn.stored:
        yield _row("Stored", _what_was_changed(entry))
    for entry in turn.struck:
        yield _row("Struck out", _what_was_changed(entry))
    for read in turn.read:
        yield _row("Agent read", _what_was_read(read))
    if turn.drew_on:
        yield _row("Reply used", ", ".join(turn.drew_on))


def _last_turn_lines(result: "Why") -> Iterator[str]:
    (turn,) = result.turns
    if not turn.counted:
        yield f"The last prompt, {_when_and_where(turn)}, needed no memory: {turn.silence or 'it was no turn'}."
        yield "`memidx why --session` shows the turns before it."
        return
    yield f"Last turn, {_when_and_where(turn)}: {_quoted(turn)}"
    yield from _turn_rows(turn)
    if turn.added and not turn.drew_on:
        yield _row("Reply used", "not known: no reply is logged" if turn.drew_on is None else "no note, by its wording")
    yield _row("Spent", count(turn.tokens, "token"))
    for added in turn.added:
        if added.id and added.topic in result.unused and not added.muted:
            yield f"If {one_line(added.topic)} was noise, keep that passage out: memidx mute {_short(added.id)}"
            break


def _session_lines(result: "Why") -> Iterator[str]:
    with_recall = sum(bool(turn.tokens) for turn in result.turns)
    yield f"Session {result.session}, last active {_when_and_where(result.turns[-1])}."
    for number, turn in enumerate(result.turns, 1):
        if turn.counted:
            yield f"\n{number}. {_quoted(turn)}  {count(turn.tokens, 'token')}"
            yield from _turn_rows(turn)
        else:
            yield f"\n{number}. Needed no memory: {turn.silence or 'it was no turn'}."
    yield f"\nSpent {count(result.tokens, 'token')}, on {with_recall:,} of {count(len(result.turns), 'prompt')}."
    for topic, times in list(result.unused.items())[:_NOISY_TOPICS_NAMED]:
        if times >= _UNUSED_TO_BE_NOISE:
            command = f"memidx mute {shlex.quote(topic)}"
            yield f"{topic} came up in {times} turns and was never used. To keep it out: {command}"


def _why_lines(result: "Why", whole_session: bool) -> Iterator[str]:
    if not result.logging:
        yield "The turn log is off, so there is nothing to explain. Set `turn_log = true` in memidx.toml to keep one."
    elif not result.turns:
        yield "The turn log is empty: no recent prompt has reached this memory. `memidx doctor` says why."
    elif whole_session:
        yield from _session_lines(result)
    else:
        yield from _last_turn_lines(result)


@click.command()
@click.option(
    "--session",
    metavar="[S]",
    is_flag=False,
    flag_value="",
    help="Show a whole session: the last one, or the one with this name or id.",
)
@prints_result
def why(session: str | None) -> Result:
    """Show what the last turn recalled, why, and at what cost.

    \b
    Example:
      memidx why
      memidx why --session
    """
    whole_session = session is not None
    with opened_with_personal() as memories:
        result, personal = memories.why(session or None, whole_session)
    lines = list(_why_lines(result, whole_session))
    if personal:
        lines += ["\nFrom the personal memory:", *(row for turn in personal.turns for row in _turn_rows(turn))]
        lines += [_row("Spent", count(personal.tokens, "token")), "To keep one out: memidx mute --personal ID"]
    elif wants_personal() or not memories.has_own:
        lines = [line.replace("memidx mute ", "memidx mute --personal ") for line in lines]
        lines = lines if wants_personal() else ["This folder has no memory, so this is of the personal one.", *lines]
    return Result({**vars(result), "personal": personal}, lines)


def _described(muted: "Muted") -> str:
    if muted.kind == "block":
        return f"block {muted.name}  {muted.topic}  {_place(muted.path, muted.start_line, muted.end_line)}"
    return f"{muted.kind} {muted.name} ({count(muted.blocks, 'block')})"


def _mute_text(before: "list[Muted]", after: "list[Muted]", only_list: bool, remove: bool) -> str | list[str]:
    if only_list:
        return [_described(muted) for muted in after] or "Nothing is muted."
    if remove:
        lifted = [f"Unmuted {_described(muted)}." for muted in before if muted not in after]
        return lifted or "Unmuted. It covered nothing any more."
    if after == before:
        return "That is muted already."
    added = "\n".join(f"Muted {_described(muted)}." for muted in after if muted not in before)
    return [added, "Search still finds it. `memidx undo`, or the same command with --remove, takes this back."]


@click.command()
@click.argument("words", metavar="[ID_OR_TOPIC]", nargs=-1)
@click.option("--remove", is_flag=True, help="Let it be recalled again.")
@prints_result
def mute(words: tuple[str, ...], remove: bool) -> Result:
    """Keep a block, topic or note out of automatic recall.

    Search still finds it. Name a note by its path. Without a name, lists what is muted.

    \b
    Example:
      memidx mute 3fa2c1
      memidx mute "Old tile cache"
      memidx mute memory/scratch.md --remove
    """
    if remove and not words:
        raise click.UsageError("--remove needs an id, a topic or a path.")
    with opened() as workspace:
        before = workspace.mute()
        after = workspace.mute(" ".join(words), remove=remove) if words else before
    return Result({"muted": after}, _mute_text(before, after, only_list=not words, remove=remove))
