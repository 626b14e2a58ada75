"""A message or reply, made ready for matching."""

from typing import NamedTuple

from indexer.recall import intent, small_talk
from indexer.text.focus import said_and_pasted
from indexer.text.frames import without_echo
from indexer.text.secrets import MASK, mask
from indexer.text.size import well_formed
from indexer.transcripts.prompts import SCHEDULED, is_silent_reply, read_prompt

_LONGEST = 40_000  # Characters. Of more, the two ends are read.
_LONGEST_WORD = 200


class Message(NamedTuple):
    text: str  # Without a host's wrapping or recalled text that came back, and with secrets masked.
    kind: str  # Why it is no turn. Empty for one that is.
    said: str = ""  # The words to match. "Yes, do that" has none.
    pasted: str = ""
    refers_back: bool = False
    is_courtesy: bool = False
    asks: bool = False
    answers: bool = False  # It says yes or no, or tells the agent to go on.
    means_earlier: bool = False  # It speaks of something from further back than the last turn.


def read_message(text: str) -> Message:
    words, why_none = read_prompt(well_formed(text))
    return Message("", why_none) if why_none else _for_matching(words)


def read_reply_text(text: str) -> Message:
    """An agent's reply. No host wraps it, so it is read whole."""
    return Message("", SCHEDULED) if is_silent_reply(text) else _for_matching(without_echo(well_formed(text)))


def _two_ends(text: str) -> str:
    """The start and end of a long text, without the words that were cut: half a secret would not be recognised."""
    head, tail = text[: _LONGEST // 2], text[-_LONGEST // 2 :]
    head_end = max(head.rfind(" "), len(head) - _LONGEST_WORD)
    tail_start = min(tail.index(" "), _LONGEST_WORD) if " " in tail else _LONGEST_WORD
    return f"{head[:head_end]}\n{tail[tail_start:]}"


def _for_matching(text: str) -> Message:
    if len(text) > _LONGEST:
        text = _two_ends(text)
    text = mask(text).strip()
    social = small_talk.social_kind(text)
    if social == small_talk.SMALL_TALK:
        return Message(text, social)
    if social == small_talk.ASSENT:
        return Message(text, "", refers_back=True, asks=intent.asks(text), answers=intent.answers(text))
    said, pasted = said_and_pasted(text.replace(MASK, " "))
    return Message(
        text,
        "",
        said,
        pasted,
        refers_back=intent.refers_back(said),
        is_courtesy=small_talk.is_courtesy(text),
        asks=intent.asks(said),
        answers=intent.answers(said),
        means_earlier=intent.means_earlier(said),
    )
