"""Whichever read finds the search index damaged, a command gives the same answer and writes the same, once."""

import json
import sqlite3
from contextlib import closing, contextmanager
from itertools import count

import pytest
from helpers import BACKUPS, FIVE_TOPICS, FULL, PROJECT, read, state, write

from indexer import Workspace
from indexer.config.folders import state_folder
from indexer.search.segments import DamagedIndex, Segments

VAN = "The van is blue and takes diesel"


def reviewed_conflict(ws):
    ws.add("fact", "The staging server is in Frankfurt")
    ws.add("fact", "The staging server is in Dublin")
    return [proposal.id for proposal in ws.review().proposals]


def staged_price(ws):
    return ws.stage("evidence", "Diesel costs 2 euros", url="https://example.org/a", data={"price": 2}).id


# Each has what to do first, and a command that is given the result of that.
COMMANDS = {
    "recall": (None, lambda ws, _: len(ws.recall("is the van blue, and does it take diesel?").blocks)),
    "observe": (lambda ws: ws.recall(BACKUPS), lambda ws, _: ws.observe("Restic copies it to the NAS.").hits),
    "show": (None, lambda ws, _: len(ws.show("Backups", hit=True))),
    "set_topic": (None, lambda ws, _: ws.set_topic("Backups")),
    "get": (None, lambda ws, _: [entry.access_count for entry in ws.get("van diesel")]),
    "add": (None, lambda ws, _: len(ws.add("fact", "The van is red and takes diesel").conflicts)),
    "correct": (lambda ws: ws.list_entries()[0].id, lambda ws, name: ws.correct(name, "The van is red").content),
    "forget": (lambda ws: ws.list_entries()[0].id, lambda ws, name: ws.forget(name).changed),
    "extract": (None, lambda ws, _: len(ws.extract("Remember that I prefer tabs.", store=True))),
    "verify": (
        lambda ws: (staged_price(ws), ws.stage("summary", "The van is cheap", cites=[staged_price(ws)])),
        lambda ws, _: [ruling.status for ruling in ws.verify()],
    ),
    "review": (reviewed_conflict, lambda ws, _: len(ws.review().proposals)),
    "apply_review": (reviewed_conflict, lambda ws, ids: len(ws.apply_review(ids).applied)),
    "replay": (None, lambda ws, _: ws.replay(PROJECT / "tests/payloads/transcript.jsonl")),
}


@contextmanager
def failing_read(number):
    """Fails one read of a term or a passage, as damage does. Gives a list that is empty unless it came to that."""
    reads, failed = count(), []

    def failing(real):
        def method(*arguments):
            if next(reads) == number:
                failed.append(number)
                raise DamagedIndex("injected")
            return real(*arguments)

        return method

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Segments, "postings", failing(Segments.postings))
        patch.setattr(Segments, "document", failing(Segments.document))
        yield failed, reads


def all_that_is_counted(root):
    folder = state_folder(root)
    counts = {
        "entries": read(root, FULL).count("<!-- memidx "),
        "audit": len(read(root, "memory/audit.jsonl").splitlines()),
        "steps": len(json.loads(read(folder, "history.json"))["operations"]),
        "log": sum(len(path.read_bytes().splitlines()) for path in folder.glob("turns/*")),
        "misses": state(root)["miss_count"] if (root / "memory/index_state.json").exists() else None,
    }
    if (folder / "entries.db").exists():
        with closing(sqlite3.connect(folder / "entries.db")) as database:
            counts["accesses"] = database.execute("SELECT total(accesses) FROM uses").fetchone()
    return counts


def outcome(root, name, failing):
    prepare, command = COMMANDS[name]
    write(root, {FULL: FIVE_TOPICS})
    ws = Workspace.init(root)
    ws.add("fact", VAN)
    prepared = prepare(ws) if prepare else None
    with failing_read(failing) as (failed, reads):
        answer = command(Workspace(root), prepared)  # Just opened, so that nothing comes from a cache.
    return (answer, all_that_is_counted(root)), bool(failed), next(reads)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_counts_once_wherever_the_index_fails_it(tmp_path, name):
    expected, _, reads = outcome(tmp_path / "sound", name, failing=None)
    assert reads > 0
    for number in sorted({0, reads // 2, reads - 1}):  # The last read is the likeliest to come after a write.
        found, has_failed, _ = outcome(tmp_path / str(number), name, failing=number)
        assert has_failed and found == expected, f"read {number} of {reads}"
