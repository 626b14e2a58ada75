"""The files that hold the state of conversations, and the turn log. They get no history and no fsync."""

import json
import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from indexer import clock
from indexer.adoption import require_not_left
from indexer.config.folders import make_private, state_folder
from indexer.notes.layout import INDEX_FILE, TOPIC_FILE, Layout
from indexer.notes.model import short_hash
from indexer.reading import read_optional
from indexer.recall.results import CurrentTopic
from indexer.recall.state import Session, SharedState, build_session, build_shared
from indexer.recall.topic_file import read_topic, with_topic
from indexer.storage import own_files
from indexer.storage.git import Git
from indexer.storage.locks import locked
from indexer.storage.openness import shared_mode

TURN_LOG_VERSION = 1
_WAIT_FOR_LOCK = 5.0
_DAY = 86400
_IDLE_SESSION_DAYS = 30

# The shared state that this process last wrote to each file. It is handed out only once, as the caller changes it.
_last_saved: dict[Path, tuple[bytes, SharedState]] = {}


def session_key(name: str) -> str:
    """The hash under which a session is stored. Hosts put chat and user names into the name itself."""
    return short_hash(str(name))


@contextmanager
def lock_of_turns(state: Path) -> Iterator[None]:
    with locked(state / "turn.lock", _WAIT_FOR_LOCK, "recording a turn"):
        yield


class TurnStore:
    def __init__(self, layout: Layout, warn: Callable[[str], None], apart: str = "") -> None:
        """The files of one scope. `apart` names one, such as a branch, that is kept out of the workspace's files."""
        self.layout = layout
        self._apart = apart
        self.warn = warn
        self.folder = state_folder(layout.root)

    @contextmanager
    def lock(self) -> Iterator[None]:
        require_not_left(self.layout.root)
        with lock_of_turns(self.folder):
            yield

    def _file_for(self, path: str) -> Path:
        """Where a file of the workspace is kept for this scope."""
        if self._apart:
            return self.folder / "apart" / short_hash(self._apart) / path.rpartition("/")[2]
        return self.layout.resolve(path)

    def _session_file(self, key: str) -> Path:
        return self.folder / "sessions" / f"{short_hash(key)}.json"

    def session(self, key: str) -> Session:
        return own_files.load_record(self._session_file(key), build_session, self.warn)

    def save_session(self, key: str, session: Session) -> None:
        path = self._session_file(key)
        if not path.exists():
            remove_idle_sessions(path.parent)
        own_files.save_record(path, session.record())

    def shared(self) -> SharedState:
        path = self._file_for(self.layout.state_file)
        # With thousands of topics, parsing what this process has just written would be a tenth of a turn.
        data, state = _last_saved.pop(path, (None, None))
        if state is not None and read_optional(path) == data:
            return state
        return own_files.load_record(path, build_shared, self.warn, self.folder)

    def save_shared(self, state: SharedState) -> None:
        data = state.encode()
        path = self._replace(self.layout.state_file, data)
        _last_saved[path] = data, state

    def topic(self) -> CurrentTopic:
        return read_topic(read_optional(self._file_for(TOPIC_FILE)))

    def save_topic(self, current: CurrentTopic, sources: list[str]) -> CurrentTopic:
        """Write the current topic, and return what the file now says.

        `sources` are the notes that the summary may come from. Nobody may read the file who cannot read those.
        """
        before = read_optional(self._file_for(TOPIC_FILE))
        after = with_topic(before, current, self.layout.settings.language)
        if after is not None and after != before:
            self._replace(TOPIC_FILE, after, *sources)
        elif read_topic(after) != current:
            self.warn(f"{TOPIC_FILE}: is not valid UTF-8, so the topic was not written to it. Save it as UTF-8.")
        return read_topic(after)

    def would_publish(self, sources: Collection[str]) -> bool:
        """Whether the topic file may be committed, though one of these notes may not."""
        ignored = set() if self._apart else Git(self.layout.root).ignored([TOPIC_FILE, *sources])
        return bool(ignored) and TOPIC_FILE not in ignored

    def _replace(self, path: str, data: bytes, *sources: str) -> Path:
        target = self._file_for(path)
        if self._apart:
            make_private(target.parent)
        else:
            target.parent.mkdir(exist_ok=True)
        mode = shared_mode(self.layout.root, (path, INDEX_FILE, self.layout.content_file, *sources))
        own_files.replace(target, data, mode, under_lock=True)
        return target

    def log(self, *events: dict[str, object]) -> None:
        """Append to today's turn log. The caller has masked any text."""
        settings = self.layout.settings
        path = self.folder / "turns" / f"{clock.stamp()[:10]}.jsonl"
        if not settings.turn_log or not path.exists():  # Old days expire even after the log is switched off.
            oldest = clock.stamp(clock.now() - settings.turn_log_days * _DAY)[:10]
            _remove_if(path.parent, lambda entry: entry.name < oldest)
        if settings.turn_log:
            make_private(path.parent)
            stamped = [{"version": TURN_LOG_VERSION, "ts": clock.stamp(), **event} for event in events]
            with own_files.open_with_mode(path, "ab") as file:
                file.write("".join(json.dumps(event) + "\n" for event in stamped).encode())


def remove_idle_sessions(folder: Path) -> None:
    """Delete the files of sessions that nobody has used for a long time."""
    oldest = time.time() - _IDLE_SESSION_DAYS * _DAY
    _remove_if(folder, lambda entry: entry.stat().st_mtime < oldest)


def _remove_if(folder: Path, is_old: Callable[[os.DirEntry[str]], bool]) -> None:
    with suppress(FileNotFoundError):
        for entry in os.scandir(folder):
            if is_old(entry):
                os.unlink(entry)
