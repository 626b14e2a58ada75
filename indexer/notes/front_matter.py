"""Reads a note's YAML header. `frontmatter.loads` is avoided: it drops any text between two rules."""

import re
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from typing import Any

from indexer.text.encoding import UNREADABLE

_LONGEST = 20_000
_LATEST_START = 8  # A header under a title or a comment is no header, but its `private` was meant.
_LINES_OF_A_HEADER = 30  # Read for `private` where no rule closes it.
_RULE = re.compile(rf"[\s{UNREADABLE}]*(?:-{{3,}}|\+{{3}})\s*")  # A misread byte order mark may come first.
_KEY = re.compile(r"[ \t]*[\"']?([^\s:：\"'#*>|-][^:：\n\"']{0,60}?)[\"']?[ \t]*[:：][ \t]*(.*)")
# In a file of another encoding, a full-width colon or a Chinese "yes" is unreadable.
_PRIVATE = re.compile(
    rf"^[ \t{{]*[\"']?private[\"']?[ \t]*(?:[:：=]|\W?(?={UNREADABLE}))[ \t]*[\"']?([^\s\"',}}#]+)",
    re.IGNORECASE | re.MULTILINE,
)
# A formatter that knows no front matter takes the opening rule for a divider, and the keys for a heading or prose.
_MANGLED_OPENING = re.compile(rf"[\s{UNREADABLE}]*+(?:(?:\\?[-_*+—][ \t]*+){{3}}|(?:#+ )?[\w\\-]+: )")
_MANGLED_PRIVATE = re.compile(
    r"(?<![\w`])private[\"'*]*[ \t]*(?:[:：=][ \t\"'*]*(?:(?:true|yes|y|on|1)\b|是))",
    re.IGNORECASE | re.MULTILINE,
)
_MANGLED = (
    "1: says `private`, but its front matter is damaged, as by a formatter. It is kept private. Put the keys back "
    "between two lines of `---`, one to a line."
)
_MEANT = ("branch", "imported_from", "date")
_NO = ("", "false", "no", "n", "off", "0", "null", "~", "否")


@dataclass
class FrontMatter:
    length: int = 0  # In lines, with both rules.
    values: dict[str, str] = field(default_factory=dict)
    private: bool = False
    fault: str = ""  # "LINE: cause and fix"
    is_mangled: bool = False  # It is private by the remains of a header.


def read_front_matter(lines: list[str]) -> FrontMatter:
    """A note's header. It counts only on the first line and as a mapping, but `private` counts wherever it is meant."""
    header = _read(lines)
    if not header.private and not header.length and _was_private(lines):
        return FrontMatter(private=True, fault=_MANGLED, is_mangled=True)
    return header


def _was_private(lines: list[str]) -> bool:
    """Whether a note opens with the remains of a header that said `private: true`."""
    top = [line.rstrip() for line in lines[:_LINES_OF_A_HEADER] if line.strip()]
    if not top or not _MANGLED_OPENING.match(top[0]):
        return False
    before_the_body = takewhile(lambda line: not line.startswith(("# ", "```", "~~~")), top)
    return bool(_MANGLED_PRIVATE.search("\n".join(before_the_body)))


def _read(lines: list[str]) -> FrontMatter:
    first = next((number for number, line in enumerate(lines[:_LATEST_START]) if _RULE.fullmatch(line)), None)
    if first is None or any(line.startswith(("```", "~~~")) for line in lines[:first]):
        return FrontMatter()
    end = next(
        (n for n in range(first + 1, len(lines)) if _RULE.fullmatch(lines[n]) or lines[n].strip() == "..."), None
    )
    inner = [line.rstrip("\r\n") for line in lines[first + 1 : end or first + _LINES_OF_A_HEADER]]
    header = "\n".join(inner)
    private = any(value.lower() not in _NO for value in _PRIVATE.findall(header.partition("```")[0]))
    opening = next((line for line in inner if line.strip() and not line.startswith("#")), "")
    if first > 0 or lines[0].startswith("+") or end is None or not (_KEY.match(opening) or opening.startswith("{")):
        return FrontMatter(private=private)
    loaded, fault = _load(header)
    if fault:
        return FrontMatter(end + 1, _pairs(inner), private, fault)
    if not isinstance(loaded, dict):  # To YAML, `branch:api` is one word. Like `private`, it was meant.
        return FrontMatter(0, {key: value for key, value in _pairs(inner).items() if key in _MEANT}, private)
    values = _flatten(loaded)
    return FrontMatter(end + 1, values, private or values.get("private", "").lower() not in _NO)


def _key(written: object) -> str:
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", str(written)).lower()


def _pairs(lines: list[str]) -> dict[str, str]:
    return {_key(pair[1]): pair[2].strip() for pair in filter(None, map(_KEY.match, lines))}


def _flatten(mapping: dict[Any, Any]) -> dict[str, str]:
    """A header's values as text, with those that Claude Code nests under `metadata`."""
    nested = mapping.get("metadata")
    values = {}
    for key, value in {**(nested if isinstance(nested, dict) else {}), **mapping}.items():
        items = value if isinstance(value, list) else [value]
        values[_key(key)] = ", ".join(item for item in items if isinstance(item, str))
    return values


def _load(header: str) -> tuple[object, str]:
    """A header's YAML value, or None and the fault that kept it from being read."""
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    if len(header) > _LONGEST:
        return None, f"1: front matter is over {_LONGEST:,} characters; indexed as plain text. Shorten it."
    try:
        return YAMLHandler().load(header, Loader=_strings_only()), ""
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", "") or "unreadable")
        cause = "unquoted colon" if "mapping values" in problem else problem
        line = mark.line + 2 if mark else 1
        return None, f"{line}: front matter is not valid YAML ({cause}); indexed as plain text. Quote the value."


@cache
def _strings_only() -> type:
    import yaml

    class Loader(yaml.BaseLoader):
        """A loader that keeps `on` and `1.10` as written. It refuses aliases, with which 300 bytes can become 28 MB."""

        def compose_node(self, parent: Any, index: Any) -> Any:
            if self.check_event(yaml.AliasEvent):
                raise yaml.MarkedYAMLError(problem="aliases are not allowed", problem_mark=self.get_mark())
            return super().compose_node(parent, index)

    return Loader
