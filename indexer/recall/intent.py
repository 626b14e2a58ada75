"""What a message does in the conversation, by its form alone: it asks, it answers, or it points back."""

import re

from indexer.text.chinese import simplify

_READ = 200  # Characters at the end of a message, where a pronoun leans on the last turn and not on the message itself.
# People often leave the question mark out.
_QUESTION = re.compile(
    r"[?？¿]|(?:^|[.,!]\s)\W{0,3}(?:(?:and|so|but|ok|okay)\W{1,3})?"
    r"(?:whats?|when|where|who|whose|which|why|hows?|is|are|am|was|were|did|does|has|(?:do|can|have|should) (?:i|we))\b"
    r"|\b(?:tell|remind|show) me\b"
    r"|[吗呢哪谁啥]|几(?![乎何])|什么|怎[么样]|多[少久大高长远重]|何时|如何|为何|是否|([\u4e00-\u9fff])[不没]\1|告诉我"
)
_ANSWER = re.compile(
    r"^\W*(?:yes|yeah|yep|no|nope|sure)\b|\b(?:go (?:ahead|on)|continue|proceed|do (?:that|it|so))\b"
    r"|^\W*(?:[对是]的?|不是|不要|没有)(?:\W|$)|继续|[这那][样么]做"
)
_EARLIER = re.compile(
    r"\b(?:earlier|from before|back to|previous(?:ly)?|a (?:while|moment) ago|we (?:discussed|talked about|were on))\b"
    r"|(?:之前|先前|前面|早先|稍早|刚才|刚刚|一开始)(?:[说讲提聊问][到过]?)?的?那|回到(?:刚|之前|前面)"
)
_REFERRING = re.compile(
    r"\b(?:it|its|that|this|those|these|same|also|else|instead|too|again|ones?)\b"
    r"|^\W*(?:and|but|so|then|yes|yeah|yep|no|nope|ok|okay|well|oh|what about|how about)\b"
    r"|[它他她这那该此其也还呢]|^\W*[对是嗯哦噢好不没有啊]"
)
_PERSON = re.compile(r"\b(?:they|them|their|he|she|him|his|her)\b", re.IGNORECASE)
_NAME = re.compile(r"[a-z,] [A-Z][a-z]")


def asks(text: str) -> bool:
    return bool(_QUESTION.search(simplify(text.lower())))


def answers(text: str) -> bool:
    """Whether a message says yes or no, or tells the agent to go on."""
    return bool(_ANSWER.search(simplify(text[:_READ].lower())))


def means_earlier(text: str) -> bool:
    """Whether a message goes back to a subject from before the latest one."""
    return bool(_EARLIER.search(simplify(text[:_READ].lower())))


def refers_back(text: str) -> bool:
    """Whether a message leans on what was said before it."""
    said = text[-_READ:]
    # In "did Ana sell her car?" the pronoun means someone in the message itself.
    person = _PERSON.search(said)
    return bool(_REFERRING.search(simplify(said.lower())) or (person and not _NAME.search(said, 0, person.start())))
