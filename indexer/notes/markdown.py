"""markdown-it-py, set up for notes. Imported late: most short sections never need it."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

# Block structure is decided by how a line starts, and the parser's time goes on the rest.
_LINE_START = 48
_LAST_LAZY_LINE = 40  # Of a quotation. Further down, a line without ">" ends it.


def _ends_long_quote(state: "StateBlock", line: int, _end: int, only_asking: bool) -> bool:
    """A rule that ends a long quotation. Without it the parser reads on to the next blank line for every quotation."""
    return only_asking and state.parentType == "blockquote" and line - state.line > _LAST_LAZY_LINE


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # An unclosed <div> would swallow all that follows, and headings are found by `outline`.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    parser.block.ruler.push("long_quote", _ends_long_quote, {"alt": ["blockquote"]})
    return parser.disable(["inline", "text_join", "html_block", "lheading", "reference"])


@cache
def _inline_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("strikethrough")


def block_tokens(lines: list[str]) -> "list[Token]":
    """The block structure of some lines. Only the tokens' kinds and line numbers are right, not their text."""
    starts = (
        line if "|" in line or line.isspace() else line[: len(line) - len(line.lstrip()) + _LINE_START]
        for line in lines
    )
    return _block_parser().parse("\n".join(starts))


def plain(heading: str) -> str:
    """A heading as it is displayed: no emphasis, links or comments.

    Struck words among others keep their tildes, as they would read as true without them.
    """
    heading = heading[:1000]
    if any(mark in heading for mark in ("*", "`", "](", "~~", "<!--", "\\", " _")) or heading.startswith("_"):
        children = _inline_parser().parseInline(heading)[0].children or []
        shown = [child for child in children if not child.content.startswith("<!--")]
        heading = "".join("~~" if child.type in ("s_open", "s_close") else child.content for child in shown)
        if not any(map(str.isalnum, "".join(heading.split("~~")[::2]))):
            heading = "".join(child.content for child in shown)
    return " ".join(heading.split())
