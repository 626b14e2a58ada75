"""A host's settings file with our part in it, and without. All else in the file stays as it is."""

import json
from collections.abc import Callable
from pathlib import Path

from indexer.adapters import json_edit, toml_edit, yaml_edit
from indexer.adapters.setups import Content, JsonValue, Lines, YamlValue
from indexer.errors import MemidxError
from indexer.text.encoding import decode
from indexer.text.size import line_end, split_lines, terminated

Warn = Callable[[str], None]


def with_ours(path: Path, what: Content, data: bytes | None, allows_comments: bool, warn: Warn) -> bytes:
    decoded = decode(data or b"")
    text = decoded.text
    if decoded.doubt:
        raise MemidxError(f"{path}: {decoded.doubt}, so it was left alone. Save it as UTF-8.")
    try:
        if isinstance(what, Lines):
            missing = [line + line_end(text) for line in what.wanted if line not in text.splitlines()]
            return decoded.encode(terminated(text, line_end(text)) + "".join(missing) if missing else text)
        if isinstance(what, YamlValue):
            return decoded.encode(_with_setting(path, text, what))
        if isinstance(what, str):
            return decoded.encode(_with_server(path, text, what, warn))
        if text.strip() and not allows_comments:
            json.loads(text)  # The host would ignore such a file, unasked.
        return decoded.encode(_with_values(path, text if text.strip() else "{}\n", what, warn))
    except (ValueError, RecursionError) as error:
        raise MemidxError(f"{path}: {error}, so nothing was changed. Mend it and try again.") from None


def _with_values(path: Path, text: str, values: list[JsonValue], warn: Warn) -> str:
    for wanted in values:
        present = json_edit.value_at(text, wanted.place)
        if wanted.in_list and isinstance(present, list) and any(map(wanted.rules_out, present)):
            raise MemidxError(f"{path}: has the memidx plugin of another workspace. Disconnect that one first.")
        if wanted.in_list and isinstance(present, list) and any(map(wanted.serves, present)):
            continue
        if wanted.in_list:
            is_there_once = isinstance(present, list) and list(filter(wanted.is_ours, present)) == [wanted.value]
            if (wanted.only_if_present and not present) or is_there_once:
                continue
        elif present is not None and not wanted.is_ours(present):
            warn(f"{path}: has another {'.'.join(wanted.place)}, which was left as it is.")
            continue
        elif present is wanted.value or (
            isinstance(present, dict) and all(present.get(key) == value for key, value in wanted.value.items())
        ):
            continue
        text = json_edit.remove(text, wanted.place, wanted.is_ours, wanted.in_list)
        text = json_edit.add(text, wanted.place, wanted.value, wanted.in_list)
    return text


def _with_setting(path: Path, text: str, setting: YamlValue) -> str:
    present = yaml_edit.value_in(text, setting)
    if present and present != setting.value:
        name = f"{setting.section}.{setting.key}"
        raise MemidxError(f"{path}: {name} is {present}, and there can be only one. Clear it to use memidx instead.")
    return text if present else yaml_edit.with_value(text, setting, setting.value)


def _with_server(path: Path, text: str, table: str, warn: Warn) -> str:
    added = toml_edit.with_server(text, table)
    if added is None:
        warn(f"{path}: has another mcp_servers.memidx, which was left as it is.")
        return text
    return added


def without_ours(
    path: Path, what: Content | None, now: bytes | None, original: bytes | None, warn: Warn
) -> bytes | None:
    """A file without our part, where it has been edited since `connect` and cannot just be put back."""
    if now is None:
        return None
    decoded, before = decode(now), decode(original or b"").text
    text = decoded.text
    try:
        if isinstance(what, list) and not decoded.doubt:
            text = _without_values(text, what, before if before.strip() else "{}")
        elif isinstance(what, Lines) and not decoded.doubt:
            text = "".join(line for line in split_lines(text) if line.rstrip("\r\n") not in what.wanted)
        elif isinstance(what, YamlValue) and not decoded.doubt:
            if yaml_edit.value_in(text, what) == what.value:
                text = yaml_edit.with_value(text, what, "")
        elif path.suffix == ".toml" and not decoded.doubt:
            text = toml_edit.without_server(text)
        else:
            warn(f"{path}: has been edited, so it stays. Delete it, or its memidx part, by hand.")
            return now
    except (ValueError, RecursionError) as error:
        raise MemidxError(f"{path}: {error}, so nothing was changed. Mend it and try again.") from None
    if isinstance(what, list) and any(_is_still_served(text, value) for value in what):
        warn(f"{path}: our hook shares a group with one of yours, so it stays. Remove it by hand.")
    return None if original is None and "".join(text.split()) in ("", "{}") else decoded.encode(text)


def _is_still_served(text: str, ours: JsonValue) -> bool:
    present = json_edit.value_at(text, ours.place)
    return isinstance(present, list) and any(map(ours.serves, present))


def _without_values(text: str, values: list[JsonValue], original: str) -> str:
    for ours in values:
        had = json_edit.value_at(original, ours.place)
        was_there = bool(had) and (not ours.in_list or ours.value in had)
        if not was_there:
            text = json_edit.remove(text, ours.place, ours.is_ours, ours.in_list)
        for place in (ours.place[:depth] for depth in range(len(ours.place), 0, -1)):
            if json_edit.value_at(original, place) is None:
                text = json_edit.remove(text, place, lambda value: value in ([], {}), from_list=False)
    return text
