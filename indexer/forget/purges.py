"""How a forgotten text is taken out of each store. `stores.py` says which purge belongs to which files."""

import json
import re
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from indexer.cache.answering import Answerer
from indexer.cache.shared import open_shared
from indexer.cache.tiers import Tiers
from indexer.call import Call
from indexer.config.folders import cache_folder
from indexer.config.personal import state_folders_reached
from indexer.entries.uses import Uses
from indexer.errors import MemidxError
from indexer.forget.forgotten_text import ForgottenText
from indexer.learn import inbox
from indexer.notes.cue_lines import cue_file_text, parse_cue_file
from indexer.notes.layout import LOCAL_CUES
from indexer.notes.model import short_hash
from indexer.recall.recording import turn_store_of
from indexer.recall.store import lock_of_turns
from indexer.review.checks.from_agents import drop_suggestions
from indexer.review.mute_hashes import MuteHashes
from indexer.review.open_review import withdraw
from indexer.review.turn_log import logged_events
from indexer.semantic.switch import drop_local_vectors
from indexer.storage import own_files
from indexer.sync.cue_files import purge_cues
from indexer.text.encoding import decode
from indexer.verify.staging import short_term_of

_QUOTED = re.compile("[“「](.+)[”」]")
_SECONDS_TO_WRITE = 60  # A temporary file that is younger may belong to a process that is still at work.


@dataclass(frozen=True)
class Forgetting:
    """One `forget`, after the entry has left the workspace's own files. It holds the write lock."""

    call: Call
    text: ForgottenText
    namespace: str  # The entry's.
    mute_hashes: MuteHashes
    answerer: Answerer | None  # This process's cache, if it has one.

    @property
    def folders(self) -> list[Path]:
        """The state folders that keep what the user has said. Of a personal entry, they have spoken in projects."""
        return state_folders_reached(self.call.root)


def nothing(forgetting: Forgetting) -> None:
    """The purge of a store that holds no text of a note or a message."""


def local_mutes(forgetting: Forgetting) -> None:
    forgetting.mute_hashes.save_local_mutes()


def local_cues(forgetting: Forgetting) -> None:
    """Drop the lines whose passage is gone. Nothing tells which of them were about an earlier wording of the text."""
    purge_cues(forgetting.call, (), drop_unplaced=True)


def search_index(forgetting: Forgetting) -> None:
    forgetting.call.workspace.index.rebuild(forgetting.call.layout)
    forgetting.call.drop_view()


def vectors(forgetting: Forgetting) -> None:
    drop_local_vectors(forgetting.call.root)


def _read_copies(folder: Path) -> dict[str, bytes]:
    copies = {}
    for path in folder.glob("*"):
        try:
            copies[path.name] = zlib.decompress(path.read_bytes())
        except zlib.error:  # Cut short by a crash. It is of no use, and a part of it could still be read.
            path.unlink()
    return copies


def learn_earlier_wordings(forgetting: Forgetting) -> None:
    """Read the entry's wordings from the saved copies. After an interruption, nothing else still has them."""
    for data in _read_copies(forgetting.call.files().history.folder / "copies").values():
        forgetting.text.add_wordings_in(data)


def saved_copies(forgetting: Forgetting) -> None:
    history, text = forgetting.call.files().history, forgetting.text
    folder = history.folder / "copies"
    copies = _read_copies(folder)
    cue_files = (forgetting.call.layout.cues_file, LOCAL_CUES)
    changes = [change for step in history.journal.operations for change in step.changes]
    of_cues = {name for change in changes if change.path in cue_files for name in (change.before, change.after)}
    new_names = {}
    for name, data in copies.items():
        cleaned = _with_cues_in_use(forgetting, data) if name in of_cues else text.cleaned_copy(data)
        if cleaned != data:
            new_names[name] = history.keep(cleaned)
    for snapshot in history.journal.snapshots:
        snapshot.copy = new_names.get(snapshot.copy) or snapshot.copy
    for operation in history.journal.operations:
        for change in operation.changes:
            change.before = new_names.get(change.before or "", change.before)
            change.after = new_names.get(change.after or "", change.after)
    history.save()
    for name in new_names:
        (folder / name).unlink()


def _with_cues_in_use(forgetting: Forgetting, data: bytes) -> bytes:
    """A saved copy of the file of cues, with only the lines that some block has now."""
    rows = forgetting.call.main_view().catalog.rows
    in_use = {line_id for row in rows if row for line_id in row.cue_lines.split()}
    lines = parse_cue_file(data).lines
    kept = [line for line_id, line in lines.items() if line_id in in_use or line.void]
    return data if len(kept) == len(lines) else cue_file_text(kept, (), "\n").encode()


def open_review(forgetting: Forgetting) -> None:
    """Also the proposals that quote a message which is about to be taken out of the turn log."""
    text, events = forgetting.text, logged_events(turn_store_of(forgetting.call))
    messages = [event["text"] for event in events if event.get("text") and not text.cleaned_event(event)["text"]]
    going = " ".join(" ".join(messages).split())

    def gives_away(said: str) -> bool:
        if any(map(text.overlaps, _QUOTED.findall(said))):  # As a proposal to remember quotes its finding.
            return True
        return text.is_given_away_by(said) or (bool(said) and re.sub(r"^\d{4}-\d\d-\d\d ", "", said) in going)

    withdraw(forgetting.call.files(), gives_away)


def from_agents(forgetting: Forgetting) -> None:
    text = forgetting.text
    hashes = {short_hash(" ".join(wording.split())) for wording in text.texts}
    drop_suggestions(
        forgetting.call.state_folder,
        lambda one: text.is_given_away_by(one.why) or not hashes.isdisjoint((one.text_hash, one.other_hash)),
    )


def turn_log(forgetting: Forgetting) -> None:
    """Each turn still counts; only its words go."""
    for folder in forgetting.folders:
        with lock_of_turns(folder):
            for path in folder.glob("turns/*.jsonl"):
                data = path.read_bytes()
                cleaned = b"".join(_cleaned_line(forgetting.text, line) for line in data.splitlines(keepends=True))
                if cleaned != data:
                    own_files.replace(path, cleaned)


def _cleaned_line(text: ForgottenText, line: bytes) -> bytes:
    try:
        event = json.loads(line)
    except ValueError:
        return b""
    cleaned = text.cleaned_event(event)
    return line if cleaned == event else json.dumps(cleaned).encode() + b"\n"


def topics_of_branches(forgetting: Forgetting) -> None:
    with turn_store_of(forgetting.call).lock():
        for topic_file in forgetting.call.state_folder.glob("apart/*/MEMORY_TOPIC.md"):
            if forgetting.text.is_given_away_by(decode(topic_file.read_bytes()).text):
                for path in topic_file.parent.iterdir():
                    path.unlink()


def sessions(forgetting: Forgetting) -> None:
    with turn_store_of(forgetting.call).lock():
        for path in forgetting.call.state_folder.glob("sessions/*.json"):
            with suppress(ValueError, AttributeError):
                session = json.loads(path.read_bytes())
                if forgetting.text.is_given_away_by(session.get("summary", "")):
                    own_files.save_record(path, {**session, "summary": ""})


def last_sessions(forgetting: Forgetting) -> None:
    """All of them, as a request that only recalled the text may give it away too."""
    for folder in forgetting.folders:
        for path in folder.glob("last/*.json"):
            path.unlink(missing_ok=True)


def waiting_messages(forgetting: Forgetting) -> None:
    for folder in forgetting.folders:
        inbox.purge(folder, forgetting.text.is_told_in)


def short_term(forgetting: Forgetting) -> None:
    short_term_of(forgetting.call).purge(forgetting.text.entry_id, forgetting.text.is_given_away_by)


def cached_results(forgetting: Forgetting) -> None:
    """Any cached result may repeat the text, so all of its namespace go."""
    call = forgetting.call
    if forgetting.answerer:
        forgetting.answerer.tiers.drop()
    try:
        Tiers(open_shared(cache_folder(call.root), call.warn), forgetting.namespace, call.warn).empty()
    except (OSError, MemidxError) as error:
        call.warn(f"{error} The shared cache may still hold the text. Run `memidx cache clear` when it is back.")


def uses(forgetting: Forgetting) -> None:
    for folder in forgetting.folders:
        Uses(folder, forgetting.call.warn).purge(forgetting.text.entry_id, forgetting.text.overlaps)


def displaced_files(forgetting: Forgetting) -> None:
    forgetting.call.files().writer.displaced.empty_all()


def leftovers(forgetting: Forgetting) -> None:
    """Empty the damaged and half-written files that give the text away. They cannot be read in any finer way."""
    root = forgetting.call.root
    for folder in (forgetting.call.state_folder, cache_folder(root)):
        temporaries = folder.rglob(f".*{own_files.TEMPORARY_SUFFIX}")
        for path in (*folder.rglob("*.damaged-*"), *temporaries):
            with suppress(FileNotFoundError):
                is_temporary = path.name.endswith(own_files.TEMPORARY_SUFFIX)
                if is_temporary and time.time() - path.stat().st_mtime < _SECONDS_TO_WRITE:
                    continue
                if forgetting.text.is_within(path.read_bytes()):
                    path.write_bytes(b"")  # Its name stays: that of a damaged history keeps the saved copies alive.
