"""Proposals that the user's agent has added. They wait in the state folder, and only a person can apply them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from indexer.storage import own_files

_FILE = "proposed.json"
_MOST_KEPT = 100


class Suggestion(NamedTuple):
    """Statements are known by their file and a hash of their text, as an id changes with its neighbours."""

    path: str
    text_hash: str
    why: str
    other_path: str = ""  # Of the statement that holds instead, if there is one.
    other_hash: str = ""


def suggestions(state_folder: Path) -> list[Suggestion]:
    return own_files.load_record(
        state_folder / _FILE, lambda saved: [Suggestion(**one) for one in saved.get("proposed", ())], lambda _: None
    )


def add_suggestion(state_folder: Path, new: Suggestion) -> None:
    """Store it, in place of any earlier one on the same statement."""
    _save(state_folder, [*(one for one in suggestions(state_folder) if one[:2] != new[:2]), new][-_MOST_KEPT:])


def drop_suggestions(state_folder: Path, is_to_go: Callable[[Suggestion], bool]) -> None:
    stored = suggestions(state_folder)
    if (kept := [one for one in stored if not is_to_go(one)]) != stored:
        _save(state_folder, kept)


def _save(state_folder: Path, kept: list[Suggestion]) -> None:
    own_files.save_record(state_folder / _FILE, {"proposed": [one._asdict() for one in kept]})
