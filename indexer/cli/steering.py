"""Commands to see what recall did and to steer it: why and mute."""

import re
import shlex
from typing import TYPE_CHECKING

import click

from indexer import clock
from indexer.cli.output import count, json_option, one_line, opened, print_json, say

if TYPE_CHECKING:
    from indexer.review.mutes import Muted
    from indexer.review.why import Added, Read, Turn, Why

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


def _when_and_where(turn: "Turn") -> str:
    return f"{_ago(turn.time)} in {turn.host}" if turn.host else _ago(turn.time)


def _quoted(turn: "Turn") -> str:
    message = one_line(turn.message)
    if not message:
        return "(message not shown)"
    return f"“{message[:_MESSAGE_SHOWN]}…”" if len(message) > _MESSAGE_SHOWN else f"“{message}”"


def _place(path: str | None, first: int | None, last: int | None) -> str:
    if path and first and last:
        return f"{path}:{first}-{last}"
    return path or ""


def _short(block_id: str) -> str:
    """An imported entry's id may be any word, and then its start need not tell it from others."""
    return block_id[:8] if re.fullmatch("[0-9a-f]{12}", block_id) else shlex.quote(block_id)


def _row(label: str, text: str) -> None:
    say(f"  {label:12} {one_line(text)}")


def _source(added: "Added") -> str:
    parts = [
        _place(added.path, added.start_line, added.end_line),
        f"[{_short(added.id)}]" if added.id else "(since edited)",
    ]
    if added.muted:
        parts.append("(now muted)")
    return " ".join(filter(None, parts))


def _grounds(added: "Added") -> str:
    parts = [": ".join(filter(None, (added.reason, ", ".join(added.words[:_WORDS_SHOWN]))))]
    if added.chance is not None:
        parts.append(f"{added.chance:.0%} likely")
    if added.tokens:
        parts.append(count(added.tokens, "token"))
    return "; ".join(filter(None, parts))


def _what_was_read(read: "Read") -> str:
    place, topics = _place(read.path, read.first_line, read.last_line), ", ".join(read.topics)
    return f"{topics} ({place})" if place and topics else place or topics


def _turn_rows(turn: "Turn") -> None:
    for added in turn.added:
        say(f"  {_VERBS.get(added.form, 'Added'):12} {one_line(added.topic)}  {one_line(_source(added))}")
        if grounds := _grounds(added):
            _row("", grounds)
    if turn.withheld:
        _row("Not shown", f"{count(turn.withheld, 'passage')}, now private, excluded or gone")
    if not turn.tokens and (turn.silence or not turn.added):
        _row("Silent", turn.silence or "no reason was logged")
    for read in turn.read:
        _row("Agent read", _what_was_read(read))
    if turn.drew_on:
        _row("Reply used", ", ".join(turn.drew_on))


def _print_last_turn(result: "Why") -> None:
    (turn,) = result.turns
    if not turn.counted:
        say(f"The last prompt, {_when_and_where(turn)}, needed no memory: {turn.silence or 'it was no turn'}.")
        say("`memidx why --session` shows the turns before it.")
        return
    say(f"Last turn, {_when_and_where(turn)}: {_quoted(turn)}")
    _turn_rows(turn)
    if turn.added and not turn.drew_on:
        _row("Reply used", "not known: no reply is logged" if turn.drew_on is None else "no note, by its wording")
    _row("Spent", count(turn.tokens, "token"))
    for added in turn.added:
        if added.id and added.topic in result.unused and not added.muted:
            say(f"If {one_line(added.topic)} was noise, keep that passage out: memidx mute {_short(added.id)}")
            break


def _print_session(result: "Why") -> None:
    spoke = sum(bool(turn.tokens) for turn in result.turns)
    say(f"Session {result.session}, last active {_when_and_where(result.turns[-1])}.")
    for number, turn in enumerate(result.turns, 1):
        if turn.counted:
            say(f"\n{number}. {_quoted(turn)}  {count(turn.tokens, 'token')}")
            _turn_rows(turn)
        else:
            say(f"\n{number}. Needed no memory: {turn.silence or 'it was no turn'}.")
    say(f"\nSpent {count(result.tokens, 'token')}, on {spoke:,} of {count(len(result.turns), 'prompt')}.")
    for topic, times in list(result.unused.items())[:_NOISY_TOPICS_NAMED]:
        if times >= _UNUSED_TO_BE_NOISE:
            say(
                f"{topic} came up in {times} turns and was never used. To keep it out: memidx mute {shlex.quote(topic)}"
            )


@click.command()
@click.option(
    "--session",
    metavar="[S]",
    is_flag=False,
    flag_value="",
    help="Show a whole session: the last one, or the one with this name or id.",
)
@json_option
def why(session: str | None, as_json: bool) -> None:
    """Show what the last turn recalled, why, and at what cost.

    \b
    Example:
      memidx why
      memidx why --session
    """
    with opened() as workspace:
        result = workspace.why(session or None, whole_session=session is not None)
    if as_json:
        print_json(result)
    elif not result.logging:
        say("The turn log is off, so there is nothing to explain. Set `turn_log = true` in memidx.toml to keep one.")
    elif not result.turns:
        say("The turn log is empty: no recent prompt has reached memidx. `memidx doctor` checks the hosts' hooks.")
    elif session is None:
        _print_last_turn(result)
    else:
        _print_session(result)


def _described(muted: "Muted") -> str:
    if muted.kind == "block":
        return f"block {muted.name}  {muted.topic}  {_place(muted.path, muted.start_line, muted.end_line)}"
    return f"{muted.kind} {muted.name} ({count(muted.blocks, 'block')})"


@click.command()
@click.argument("words", metavar="[ID_OR_TOPIC]", nargs=-1)
@click.option("--remove", is_flag=True, help="Let it be recalled again.")
@json_option
def mute(words: tuple[str, ...], remove: bool, as_json: bool) -> None:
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
    if as_json:
        print_json({"muted": after})
    elif not words:
        say("\n".join(map(_described, after)) or "Nothing is muted.")
    elif remove:
        lifted = [f"Unmuted {_described(one)}." for one in before if one not in after]
        say("\n".join(lifted) or "Unmuted. It covered nothing any more.")
    elif after == before:
        say("That is muted already.")
    else:
        say("\n".join(f"Muted {_described(one)}." for one in after if one not in before))
        say("Search still finds it. `memidx undo`, or the same command with --remove, takes this back.")
