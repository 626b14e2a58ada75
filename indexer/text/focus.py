"""Finds what a person is saying among what they pasted: a 20 KB stack trace must not drown the question after it."""

import re

_SHORT = 400  # Characters. A message this short is read whole.
_AT_EACH_END = 500
_PASTED_LINE = re.compile(
    r"\s{2}|\t|\s*(?:at |File \"|Traceback|Caused by|\$ |>>> |#\d|[\[{}<]|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d)"
    r"|[\w.]*(?:Error|Exception|Warning)\b|(?:ERROR|WARN|INFO|DEBUG|FATAL|TRACE)|During handling of"
    r"|.*[;{}]\s*$"
)
_SYMBOLS = re.compile(r"[=(){}\[\]<>/\\_|:\d]")


def said_and_pasted(text: str) -> tuple[str, str]:
    """A message in two parts: the person's own words, and the code, logs or documents that they pasted."""
    if len(text) <= _SHORT:
        return text, ""
    said: list[str] = []
    pasted: list[str] = []
    fenced = False
    for line in filter(str.strip, text.split("\n")):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        if is_fence:
            fenced = not fenced
        start = line[:300]
        is_code = _PASTED_LINE.match(start) or len(_SYMBOLS.findall(start)) > 0.2 * len(start)
        is_question = line.rstrip().endswith(("?", "？"))
        if is_fence or ((fenced or is_code) and not is_question):
            pasted.append(line)
        else:
            said.append(line)
    prose = "\n".join(said)
    if len(prose) <= 2 * _AT_EACH_END:
        return prose, "\n".join(pasted)
    # A pasted document. People put their request before it or after it, on a line of its own or as a last sentence.
    first = said[0] if len(said[0]) <= _AT_EACH_END else ""
    last = said[-1]
    if len(last) > _AT_EACH_END:
        last = re.split(r"(?<=[.!。！])\s*(?=\w)", last[-_AT_EACH_END:])[-1]
    return f"{first}\n{last}", "\n".join([prose, *pasted])
