"""Reads a memidx.toml in which a git merge has kept both sides of a setting. That is not valid TOML."""

import re
import tomllib
from collections.abc import Collection
from typing import Any

_CONFLICT_MARKER = re.compile(r"^(?:[<|>]{7}(?: .*)?|={7})$", re.MULTILINE)
_KEY = re.compile(r"^[ \t]*(?=(?:[\w-]+|review\.\"[^\"\n]+\")[ \t]*=)", re.MULTILINE)
_ITEM_WITHOUT_COMMA = re.compile(r"^([ \t]*(?:\"[^\"\n]*\"|'[^'\n]*'))(?=[ \t]*(?:#.*)?$)", re.MULTILINE)


def read_both_sides(text: str, lists: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """The file's table, and the settings that have two values in it.

    The `lists` are joined, so whatever either side excluded stays excluded. Of other values the last counts.
    """
    *statements, last = _KEY.split(_ITEM_WITHOUT_COMMA.sub(r"\1,", _CONFLICT_MARKER.sub("", text)))
    table: dict[str, Any] = {}
    disputed = []
    for statement in (*map(_with_list_closed, statements), tomllib.loads(last)):
        for name, value in statement.items():
            earlier = table.get(name, value)
            if isinstance(earlier, dict) and isinstance(value, dict):
                value = {**earlier, **value}
            elif earlier != value and name.lower() in lists:
                value = _joined(earlier, value)
            elif earlier != value:
                disputed.append(name)
            table[name] = value
    return table, disputed


def _with_list_closed(statement: str) -> dict[str, Any]:
    """A statement that another follows. If each side added a list, git keeps only one closing bracket for the two."""
    try:
        return tomllib.loads(statement)
    except tomllib.TOMLDecodeError:
        return tomllib.loads(f"{statement}\n]")


def _joined(first: Any, second: Any) -> list[Any]:
    """The items of both. An exception such as "!team.md" holds only if both have it."""
    first, second = (side if isinstance(side, list) else [side] for side in (first, second))
    items = [*second, *(item for item in first if item not in second)]
    return [item for item in items if not str(item).startswith("!") or (item in first and item in second)]
