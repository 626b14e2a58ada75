"""Text between an opening and a closing mark."""

import re

COMMENT, STRUCK, FENCED = ("<!--", "-->"), ("~~", "~~"), ("```", "```")
_CODE = re.compile(r"```(?>(?:[^`]++|``?(?!`))*)```|`[^`\n]++`")


def blank_code(text: str) -> str:
    """The text with semicolons in place of code between backticks, so that positions stay the same."""
    return _CODE.sub(lambda code: ";" * len(code[0]), text)


def without_spans(text: str, *marks: tuple[str, str], filler: str = "") -> str:
    """The text with `filler` in place of each span between a pair of marks. A mark that nothing closes stays."""
    # A lazy pattern would search to the end of the text again for each unclosed mark.
    closers = {opener: closer for opener, closer in marks if opener in text}
    kept, start, position = [], 0, 0
    while closers and (found := re.compile("|".join(map(re.escape, closers))).search(text, position)):
        end = text.find(closers[found[0]], found.end())
        if end < 0:
            del closers[found[0]]
        else:
            kept.append(text[start : found.start()])
            start = position = end + len(closers[found[0]])
    return filler.join([*kept, text[start:]])
