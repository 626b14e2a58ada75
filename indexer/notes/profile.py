"""The profile's lines in MEMORY.md: who the user is and how they want to be answered. No question matches those."""

import re
from functools import cache
from itertools import dropwhile, takewhile

from indexer.config.templates import LANGUAGES, phrases
from indexer.notes.record import Record
from indexer.notes.region import unstyled
from indexer.text.chinese import simplify

# As what is said of someone, and not as the first half of a name such as "allergies column" or 过敏字段.
_SAYS_HEALTH = re.compile(
    r"\b(?:allergic|intolerant)\b|\b(?:allerg(?:y|ies)|intolerances?)\b"
    r"(?! (?!(?:to|and|but|or|so|that|which|since|is|are|in|with|for|from|as|\w+ing|\w+ed|includes?)\b)[a-z])"
    r"|(?:过敏[原源]?|不耐受?)(?:$|[^\u4e00-\u9fff]|[症史是有的很和会要需不严体反啦了喔哦])",
    re.IGNORECASE,
)
# The user as the subject, so before a verb. In "user table" and 用户表 it is another thing.
_USER = (
    r"(?:the )?user(?:['’]s\b|:| (?:(?:\w+ly|also|always|never|still|now) )?"
    r"(?:can(?:not)?|must|had|said|\w+n't|\w+(?:s|ed)(?! (?:is|are|has|have|must|should|can|never|always)\b))\b)"
    r"|i\b(?!/)|my\b|allergic"
)
OF_THE_USER = re.compile(
    rf"{_USER}|我(?!们)|(?:用户|使用者)(?:[的是叫对有在不住]|比较|喜欢|偏好|讨厌|习惯|希望)", re.IGNORECASE
)
_MAY_BE_THE_USER = re.compile(rf"{_USER}|我|用户|使用者|对", re.IGNORECASE)


@cache
def _headings() -> frozenset[str]:
    return frozenset(phrases(language)["profile"] for language in LANGUAGES)


def is_about_health(text: str) -> bool:
    said = simplify(text)
    return bool(_SAYS_HEALTH.search(said) and _MAY_BE_THE_USER.match(said))


def line_for(record: Record) -> str:
    """An entry as a line of the profile: whole, and escaped as in its own file."""
    return record.line().rpartition(" <!--")[0]


def profile_in(lines: list[str]) -> list[str]:
    """The profile among the lines of MEMORY.md or of its generated part, with its heading."""
    from_heading = list(dropwhile(lambda line: line not in _headings(), filter(None, map(str.strip, lines))))
    bullets = takewhile(lambda line: unstyled(line).startswith("- "), from_heading[1:])
    return [*from_heading[:1], *bullets]
