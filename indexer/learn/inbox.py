"""Messages that wait to be read for things to remember. A hook only drops one here, so no prompt waits for that."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer import clock
from indexer.call import OpenWorkspace
from indexer.config.folders import make_private, state_folder
from indexer.errors import UnknownBranch, readable_errors
from indexer.notes.branches import DEFAULT_SESSION, Scope
from indexer.notes.model import short_hash
from indexer.notes.record import MAIN
from indexer.storage import own_files
from indexer.storage.locks import locked
from indexer.text.secrets import mask
from indexer.transcripts.prompts import read_prompt

_FOLDER = "inbox"
_LONGEST = 20_000
_MOST_WAITING = 200
_WAIT_FOR_OTHER_READER = 30.0
_ABOUT_THE_USER = r"(?i)\b(?:you|our|my|us(?:e|ing)|with)\b|[我你用]|回[答复覆]"


def _folder(root: Path) -> Path:
    return state_folder(root) / _FOLDER


def waiting(root: Path) -> list[Path]:
    """The files in the inbox, oldest first."""
    return sorted(_folder(root).glob("*.json"))


def _is_bare_question(message: str) -> bool:
    """Whether a message only asks something, and says nothing of the user. Reading it could cost a process."""
    is_one_question = re.fullmatch(r"[^.!?。！？,，\n]{0,300}[?？]\s*", message)
    return bool(is_one_question) and not re.search(_ABOUT_THE_USER, message)


def _put(root: Path, item: dict[str, object]) -> None:
    own_files.save_record(make_private(_folder(root)) / f"{time.time_ns()}.json", item)


def drop(root: Path, prompt: str, attempt: str, scope: Scope, turn: dict[str, object]) -> None:
    """Leave the person's words of a prompt in the inbox, unless they cannot hold anything to remember.

    `turn` names the prompt's turn in the turn log. Later ones may have begun by the time that it is read.
    """
    message = read_prompt(prompt).words
    if message and not _is_bare_question(message) and len(waiting(root)) < _MOST_WAITING:
        # With room to spare, so that the cut goes through no secret before it is masked.
        text = mask(message[: 2 * _LONGEST])[:_LONGEST]
        _put(
            root, {"text": text, "attempt": short_hash(attempt), "scope": [scope.branch, scope.namespace], "turn": turn}
        )


def drop_end_of_turn(root: Path, scope: Scope) -> None:
    """Leave word in the inbox that the agent has replied, so that what it has staged until now gets judged."""
    _put(root, {"text": "", "time": clock.now(), "scope": [scope.branch, scope.namespace]})


def purge(state: Path, gives_away: Callable[[str], bool]) -> None:
    """Delete the waiting messages that give a forgotten text away, from a workspace's state folder."""
    for path in (state / _FOLDER).glob("*.json"):
        with suppress(FileNotFoundError, ValueError):
            if gives_away(json.loads(path.read_bytes())["text"]):
                path.unlink()


@contextmanager
def paused(root: Path) -> Iterator[None]:
    """The lock that keeps others from reading the inbox. Take it before the workspace lock."""
    with readable_errors(), locked(state_folder(root) / "inbox.lock", _WAIT_FOR_OTHER_READER, "reading messages"):
        yield


def read_all(workspace: OpenWorkspace) -> None:
    """Deal with what waits, oldest first. What cannot be dealt with now stays, unless it never can be."""
    from indexer.entries.admission import Refused
    from indexer.learn.extracting import learn_from
    from indexer.verify.staging import end_turns

    with paused(workspace.root):
        for path in waiting(workspace.root):
            with suppress(FileNotFoundError, Refused, UnknownBranch), workspace.call() as call:
                saved = own_files.load_record(path, dict, call.warn)
                with call.on_branch(*saved.get("scope", [MAIN])):
                    if saved.get("text"):
                        learn_from(call, saved["text"], saved["attempt"], saved.get("turn"))
                    elif saved:  # An agent's commands do not know the host's session, so they stage in the default one.
                        end_turns(call, DEFAULT_SESSION, staged_before=saved["time"])
            path.unlink(missing_ok=True)
