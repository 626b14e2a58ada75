"""A decision as its line in memidx.toml: writing one, and changing one in place.

Lines are dealt with one by one, since `forget` must also clean saved copies that are not valid TOML as a whole.
"""

import os
from collections.abc import Callable

import tomlkit
from tomlkit.exceptions import TOMLKitError

from indexer.config.decisions import Decision, parse_decisions
from indexer.errors import MemidxError
from indexer.text.size import split_lines


def line_of(decision: Decision, order: int, comment: str) -> str:
    """A new line, without its line end. Its key sorts by time and `order`, and differs from any other clone's."""
    key = tomlkit.key(["review", f"{decision.time} {order:02}{os.urandom(2).hex()}"]).as_string()
    fields = {name: value for name, value in decision._asdict().items() if value and name != "time"}
    values = ", ".join(f"{name} = {tomlkit.string(value).as_string()}" for name, value in fields.items())
    line = f"{key} = {{ {values} }}"
    return f"{line}  # {comment}" if comment else line


def decision_on(line: str) -> Decision | None:
    """The decision that a line holds, or None if it is any other line."""
    if not line.lstrip().startswith("review"):
        return None
    try:
        decisions = parse_decisions(tomlkit.parse(line.rstrip("\r\n")).unwrap().get("review", {}))
    except (TOMLKitError, MemidxError):
        return None
    return decisions[0] if len(decisions) == 1 else None


def with_decisions_changed(text: str, change: Callable[[Decision], Decision | None]) -> str:
    """A text with each decision in it as `change` gives it back. None drops its line. All else stays as it is."""
    lines = []
    for line in split_lines(text):
        decision = decision_on(line)
        changed = change(decision) if decision else None
        if decision is None or changed == decision:
            lines.append(line)
        elif changed is not None:
            lines.append(_with_fields_of(changed, line))
    return "".join(lines)


def _with_fields_of(decision: Decision, line: str) -> str:
    bare = line.rstrip("\r\n")
    document = tomlkit.parse(bare)
    (fields,) = document["review"].values()
    for name, value in decision._asdict().items():
        if name in fields and not value:
            del fields[name]
        elif name != "time" and value != fields.get(name, ""):
            fields[name] = value
    return document.as_string() + line[len(bare) :]
