"""Reads a memidx.toml in which a git merge has kept both sides of a setting. That is not valid TOML."""

import re
import tomllib
from collections.abc import Collection
from itertools import count
from typing import Any

_CONFLICT_MARKER = re.compile(r"^(?:[<|>]{7}(?: .*)?|={7})$", re.MULTILINE)
_KEY = re.compile(r"^[ \t]*(?=(?:[\w-]+|review\.\"[^\"\n]+\")[ \t]*=)", re.MULTILINE)
_ITEM_WITHOUT_COMMA = re.compile(r"^([ \t]*(?:\"[^\"\n]*\"|'[^'\n]*'))(?=[ \t]*(?:#.*)?$)", re.MULTILINE)


def read_both_sides(text: str, lists: Collection[str]) -> tuple[dict[str, Any], list[str]]:
    """The file's table, and the settings that have two values in it.

    The `lists` are joined, so whatever either side excluded stays excluded. Of other values the last counts.
    """
    numbers = count()
    text = _ITEM_WITHOUT_COMMA.sub(r"\1,", _CONFLICT_MARKER.sub("", text))
    statements = tomllib.loads(_KEY.sub(lambda _: f"{next(numbers)}.", text))  # Each under a key of its own.
    if not all(key.isdigit() and isinstance(statement, dict) for key, statement in statements.items()):
        raise ValueError("It has a table, or a key in quotes.")
    table: dict[str, Any] = {}
    disputed = []
    for statement in statements.values():
        for name, value in statement.items():
            earlier = table.get(name, value)
            if isinstance(earlier, dict) and isinstance(value, dict):
                value = {**earlier, **value}
            elif earlier != value and name.lower() in lists:
                value = _as_list(earlier) + _as_list(value)
            elif earlier != value:
                disputed.append(name)
            table[name] = value
    return table, disputed


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
