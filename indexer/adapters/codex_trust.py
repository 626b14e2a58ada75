"""Whether Codex runs our hooks. It skips, without a word, each one that the user has not trusted as it now reads."""

import json
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from indexer.transcripts.tool_calls import record_in, text_in


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def config() -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return tomllib.loads((codex_home() / "config.toml").read_text("utf-8-sig"))
    return {}


def _key(hooks_file: Path, event: str, group: int, handler: int) -> str:
    return f"{hooks_file}:{re.sub(r'(?<=.)(?=[A-Z])', '_', event).lower()}:{group}:{handler}"


def _state(key: str) -> dict[str, Any]:
    return record_in(record_in(record_in(config(), "hooks"), "state"), key)


def _groups(data: bytes | None) -> dict[tuple[str, int], Any]:
    with suppress(ValueError, TypeError):
        events = record_in(json.loads(data or b"{}"), "hooks")
        return {(event, number): group for event, groups in events.items() for number, group in enumerate(groups)}
    return {}


def note_voided(own: dict[str, Any], hooks_file: Path, before: bytes | None, after: bytes | None) -> None:
    """Keep, in a connection's record, the trust that a change to its hooks voids. Codex's hash is its own affair."""
    old, new = _groups(before), _groups(after)
    changed = [place for place in old.keys() & new.keys() if old[place] != new[place]]
    hashes = [text_in(_state(_key(hooks_file, *place, 0)), "trusted_hash") for place in changed]
    own["voided"] = list(filter(None, hashes))


def is_trusted(hooks_file: Path, event: str, group: int, handler: int, voided: list[str]) -> bool:
    state = _state(_key(hooks_file, event, group, handler))
    return text_in(state, "trusted_hash") not in ("", *voided) and state.get("enabled") is not False


def has_hooks_switched_off() -> bool:
    features = record_in(config(), "features")
    return any(features.get(name) is False for name in ("hooks", "codex_hooks"))
