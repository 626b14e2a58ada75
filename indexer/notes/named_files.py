"""The names of files and folders in a note's text."""

import re

_URL = re.compile(r"(?:\[[^\[\]]{0,200}\]\()?\b\w{1,12}://\S+")  # With the text of its link.
# With a folder in it, or with an extension. It may be followed by a line number or the end of a sentence.
_NAME = re.compile(
    r"(?<![\w./\\~$@{*-])(?>(?:\.\.?/){0,6})((?:[\w.-]{1,80}/){1,12}(?:[\w.-]{0,80}[\w-])?|[\w.-]{1,80}\.[A-Za-z]\w{0,7})"
    r"(?![\w/*{<-]|\.\w)",
    re.ASCII,
)
# Only backticks, or a folder before it, show where a name in Chinese starts.
_UNICODE_NAME = re.compile(
    r"`(?:\./)?([^`\n*{$]{1,200}\.[A-Za-z][A-Za-z0-9]{0,7})`"
    r"|(?<![!-'*+\--~])((?:[A-Za-z0-9_.-]{1,80}/)(?:[\w-]{1,40}/){0,6}[\w-]{1,40}\.[A-Za-z][A-Za-z0-9]{0,7})"
)
_SAYS_IT_IS_GONE = re.compile(
    r"\b(?:deleted|removed|renamed|moved|replaced|gone|dropped|no longer|formerly|used to)\b"
    r"|[删刪移]除|改名|更名|[废廢][弃棄]|已?不再|搬到|移到",
    re.IGNORECASE,
)
_MOST = 40


def named_files(text: str) -> list[str]:
    """What may be paths, as written. Not those of which the text says itself that they are gone."""
    names: dict[str, None] = {}
    gone: set[str] = set()
    for line in text.split("\n"):
        found = [line[start:end] for start, end in _spans(line)]
        if found and _SAYS_IT_IS_GONE.search(_NAME.sub(" ", line)):
            gone.update(found)
        names.update(dict.fromkeys(found))
    return [name for name in names if name not in gone][:_MOST]


def all_names(text: str) -> list[str]:
    """Like `named_files`, whatever the text says of them."""
    return [line[start:end] for line in text.split("\n") for start, end in _spans(line)][:_MOST]


def places_of(name: str, line: str) -> list[tuple[int, int]]:
    """Where a line has a name that `named_files` gave."""
    return [(start, end) for start, end in _spans(line) if line[start:end] == name]


def _spans(line: str) -> list[tuple[int, int]]:
    if "." not in line and "/" not in line:
        return []
    line = _URL.sub(lambda found: " " * len(found[0]), line)
    spans = []
    for found in () if line.isascii() else _UNICODE_NAME.finditer(line):
        start, end = found.span(1 if found[1] else 2)
        if not line[start:end].isascii():
            spans.append((start, end))
            line = line[:start] + " " * (end - start) + line[end:]
    return spans + [found.span(1) for found in _NAME.finditer(line)]
