"""Reads and checks a workspace's memidx.toml, and the user's own config."""

import tomllib
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

from indexer.config.decisions import Decision, parse_decisions
from indexer.config.folders import config_file
from indexer.config.templates import LANGUAGES
from indexer.errors import MemidxError, NewerFormat
from indexer.text.encoding import decode

FILE_NAME = "memidx.toml"
VERSION = 1
LARGEST = 4 << 20
OWN_SETTINGS = ["version", "allow_links", "allow_hosts", "semantic_model", "cue_commands", "personal"]


@dataclass(frozen=True)
class Settings:
    version: int = VERSION
    layout: str = ""  # Empty until `init` records it: then it is worked out from the files.
    language: str = "en"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    not_secrets: tuple[str, ...] = ()
    index_chars: int = 8000
    index_lines: int = 150
    inline_chars: int = 4000
    keywords: int = 5
    summary_in_index: bool = False
    block_chars: int = 1200
    budget: int = 800
    recall: str = "balanced"
    notice: bool = True
    dominant_share: float = 0.7
    minor_share: float = 0.1
    topic_turns: int = 3
    turn_log: bool = True
    last_session: bool = True
    turn_log_days: int = 30
    demote_misses: int = 3
    hide_days: int = 14
    hide_conversations: int = 3
    review_size: int = 10
    review_days: int = 7
    remember: str = "review"
    price_seconds: int = 60
    news_days: int = 3
    report_days: int = 90
    evidence_days: int = 30
    short_term_minutes: int = 30
    short_term_items: int = 1000
    blocked_sources: tuple[str, ...] = ()
    review: tuple[Decision, ...] = ()

    @property
    def parsing(self) -> "Parsing":
        """The settings that decide what a note's text is parsed into. What was cached under others is void."""
        return self.block_chars, self.not_secrets, self.language


Parsing = tuple[int, tuple[str, ...], str]


_DEFAULTS = {field.name: field.default for field in fields(Settings)}
_CHOICES = {
    "layout": ("standard", "flat", "hermes"),
    "language": LANGUAGES,
    "remember": ("review", "all", "off"),
    "recall": ("quiet", "balanced", "eager"),
}
_RANGES = {
    "version": (1, VERSION),
    "index_chars": (1000, 1_000_000),
    "index_lines": (20, 10_000),
    "inline_chars": (0, 1_000_000),
    "keywords": (0, 20),
    "block_chars": (200, 20_000),
    "budget": (1, 1_000_000),
    "dominant_share": (0, 1),
    "minor_share": (0, 1),
    "topic_turns": (1, 10),
    "turn_log_days": (1, 3650),
    "demote_misses": (1, 100_000),
    "hide_days": (0, 3650),
    "hide_conversations": (0, 1000),
    "review_size": (1, 50),
    "review_days": (1, 3650),
    "price_seconds": (1, 1_000_000),
    "news_days": (1, 3650),
    "report_days": (1, 3650),
    "evidence_days": (1, 3650),
    "short_term_minutes": (1, 10_080),
    "short_term_items": (1, 100_000),
}


@lru_cache(maxsize=8)
def parse_settings(data: bytes) -> Settings:
    """The settings in a memidx.toml. Any fault is an error, as defaults could expose notes meant to be excluded."""
    table = _named(_parse_toml(data, FILE_NAME)[0], list(_DEFAULTS), FILE_NAME)
    return Settings(**{name: _checked(name, value, _DEFAULTS[name]) for name, value in table.items()})


def disputes(data: bytes) -> list[str]:
    """A warning for each setting of a memidx.toml that has two values."""
    return [
        f"{FILE_NAME}: {name} is set twice, as after a git merge, and the last counts. Delete the other line."
        for name in _parse_toml(data, FILE_NAME)[1]
    ]


def _named(table: dict[str, Any], known: list[str], file: str) -> dict[str, Any]:
    """The table with its keys in lower case and with underscores. Raises for a key that is unknown or repeated."""
    names = {written: written.lower().replace("-", "_") for written in table}
    values = {names[written]: value for written, value in table.items()}
    if isinstance(values.get("version"), int) and values["version"] > VERSION:
        raise NewerFormat(file, values["version"])
    for written, name in names.items():
        if name not in known:
            raise MemidxError(f"{file}: there is no setting {written!r}. {_suggestion(name, known)}")
        if list(names.values()).count(name) > 1:
            raise MemidxError(f"{file}: {name} is set twice, in two spellings. Keep one.")
    return values


def allowed_link_targets() -> tuple[Path, ...]:
    """Places outside a workspace that its links may lead to. Only the user can allow one, never the workspace."""
    return tuple(
        Path(target).expanduser().resolve() for target in _own_list("allow_links", 'paths, such as ["~/notes"]')
    )


def allowed_hosts() -> list[str]:
    """The hosts that `revalidate` may contact. Only the user can allow one, never the workspace."""
    return [host.lower() for host in _own_list("allow_hosts", 'hosts, such as ["example.org", "localhost:8000"]')]


def chosen_model() -> str:
    """The name or folder of the user's semantic model. A workspace must not choose what is downloaded and loaded."""
    name = _own_config().get("semantic_model", "")
    if not isinstance(name, str):
        raise MemidxError(f"{config_file()}: semantic_model must be a model's name or folder, in quotes.")
    return str(Path(name).expanduser()) if name.startswith("~") else name


def named_personal() -> str:
    """The folder of the personal memory, or nothing. Only the user can name one, never a workspace."""
    named = _own_config().get("personal", "")
    if not isinstance(named, str) or "\0" in named or (named and not Path(named).expanduser().is_absolute()):
        raise MemidxError(f'{config_file()}: personal must be the whole path of a folder, such as "~/notes".')
    return named and str(Path(named).expanduser().resolve())


def cue_commands() -> dict[str, list[str]]:
    """The commands that `cues write --with` can name besides the hosts. Only the user can add one."""
    commands = _own_config().get("cue_commands", {})
    if not isinstance(commands, dict) or not all(map(_is_command, commands.values())):
        raise MemidxError(
            f"{config_file()}: each of cue_commands must be a list of a program and its arguments, such as "
            'cue_commands.local = ["ollama", "run", "qwen3"].'
        )
    return commands


def _is_command(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(part, str) and "\0" not in part for part in value)


def _own_config() -> dict[str, Any]:
    try:
        return _named(_parse_toml(config_file().read_bytes(), str(config_file()))[0], OWN_SETTINGS, str(config_file()))
    except (FileNotFoundError, NotADirectoryError):
        return {}


def _own_list(name: str, wanted: str) -> list[str]:
    path, items = config_file(), _own_config().get(name, [])
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise MemidxError(f"{path}: {name} must be a list of {wanted}.")
    return items


def _parse_toml(data: bytes, name: str) -> tuple[dict[str, Any], list[str]]:
    """A file's table, and the settings that have two values in it."""
    decoded = decode(data)
    if decoded.doubt:
        # Comments may be misread without harm. Chinese in UTF-16 can pass for ASCII, so NULs count as well.
        is_ascii = all(line.partition("#")[0].isascii() for line in decoded.text.split("\n"))
        if not is_ascii or b"\0" in data:
            raise MemidxError(f"{name}: {decoded.doubt}, so its patterns could be misread. Save it as UTF-8.")
    text = decoded.text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text), []
    except (ValueError, RecursionError) as error:
        if name == FILE_NAME:
            from indexer.config.merged import read_both_sides

            with suppress(ValueError, RecursionError):
                return read_both_sides(text, [setting for setting, default in _DEFAULTS.items() if default == ()])
        raise MemidxError(
            f"{name}: not valid TOML: {error}. Mend that line: text needs quotes, paths forward slashes, and true and "
            "false are in lower case. Nothing is indexed or recalled until then."
        ) from None


def _suggestion(name: str, known: list[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"The settings are: {', '.join(known)}."


def _checked(name: str, value: Any, default: object) -> Any:
    """A setting's value as `Settings` holds it. Raises with what is wanted if it is not valid."""
    if name == "review":
        return parse_decisions(value)
    if name in _CHOICES:
        for choice in _CHOICES[name]:
            if isinstance(value, str) and value.lower() == choice.lower():
                return choice
        wanted = "one of " + ", ".join(f'"{choice}"' for choice in _CHOICES[name])
    elif isinstance(default, bool):
        if isinstance(value, bool):
            return value
        wanted = "true or false, without quotes"
    elif name == "not_secrets":
        values = [value] if isinstance(value, str) else value
        if isinstance(values, list) and all(isinstance(one, str) and one.strip() for one in values):
            return tuple(one.strip() for one in values)
        wanted = 'a list of values in quotes, such as ["Build2026x"]'
    elif isinstance(default, tuple):
        if (patterns := _patterns(value)) is not None:
            return patterns
        wanted = 'a list of patterns inside the workspace, with forward slashes, such as ["memory/drafts/"]'
    else:
        low, high = _RANGES[name]
        if type(value) in (int, type(default)) and low <= value <= high:
            return value
        wanted = f"a {'whole ' if isinstance(default, int) else ''}number from {low} to {high}, without quotes"
    raise MemidxError(f"{FILE_NAME}: {name} = {value!r} is not valid. It must be {wanted}.")


def _patterns(value: Any) -> tuple[str, ...] | None:
    """One path pattern or a list of them, tidied. None if one is no text, is mangled or leads out of the workspace."""
    patterns = [value] if isinstance(value, str) else value
    if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
        return None
    # TOML reads the \n of a Windows path as a line break, and the pattern would then exclude nothing.
    if any(character < " " for pattern in patterns for character in pattern):
        return None
    tidied = [pattern.strip().replace("\\", "/").removeprefix("./") for pattern in patterns]
    if any(".." in pattern.split("/") or pattern.startswith("~") for pattern in tidied):
        return None
    return tuple(filter(None, tidied))
