"""Sets and clears one value in a YAML file by splicing, so that its layout and comments stay as they are.

PyYAML is imported late, as the hook loads this file too.
"""

import re
from typing import TYPE_CHECKING, Any

from indexer.adapters.setups import YamlValue
from indexer.text.size import line_end, terminated

if TYPE_CHECKING:
    from yaml import Node


def _loaded(text: str) -> dict[Any, Any]:
    import yaml

    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"line {mark.line + 1} is not valid YAML" if mark else "is not valid YAML") from None
    if not isinstance(settings, dict):
        raise ValueError("holds no settings")
    return settings


def _section(text: str, setting: YamlValue) -> dict[Any, Any]:
    section = _loaded(text).get(setting.section)
    return section if isinstance(section, dict) else {}


def value_in(text: str, setting: YamlValue) -> object:
    return _section(text, setting).get(setting.key)


def _child(node: "Node | None", name: str) -> "Node | None":
    pairs = node.value if node is not None and node.tag.endswith(":map") else []
    return next((value for key, value in reversed(pairs) if key.value == name), None)


def with_value(text: str, setting: YamlValue, value: str) -> str:
    """The text with a value for the setting. If more than that would change, as through an anchor, it is refused."""
    import yaml

    wanted = {**_loaded(text), setting.section: {**_section(text, setting), setting.key: value}}
    section = _child(yaml.compose(text, yaml.SafeLoader), setting.section)
    present, newline, pair = _child(section, setting.key), line_end(text), f"{setting.key}: {value}"
    if present is not None:
        start, end = present.start_mark.index, present.end_mark.index
        edited = f"{text[:start]}{' ' if start == end else ''}{value or repr('')}{text[end:]}"
    elif section is None:
        edited = f"{terminated(text, newline) if text else ''}{setting.section}:{newline}  {pair}{newline}"
    elif text[section.start_mark.index :].startswith("{"):
        inside = section.start_mark.index + 1
        edited = f"{text[:inside]}{pair}{', ' if section.value else ''}{text[inside:]}"
    elif section.tag.endswith(":map"):
        start, indent = section.start_mark.index, " " * section.start_mark.column
        edited = f"{text[:start]}{pair}{newline}{indent}{text[start:]}"
    else:  # The section is empty, and its line may end in a comment.
        rest = text[section.end_mark.index :]
        comment = re.split(r"[\r\n]", rest, maxsplit=1)[0]
        edited = f"{text[: section.start_mark.index]}{comment}{newline}  {pair}{rest[len(comment) :]}"
    try:
        if _loaded(edited) == wanted:
            return edited
    except ValueError:
        pass
    raise ValueError(f"{setting.section}.{setting.key} cannot be changed alone. Set it to {value or 'nothing'} by hand")
