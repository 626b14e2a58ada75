"""Whichever read finds the search index damaged, a command gives the same answer and writes the same, once."""

import json
import sqlite3
from contextlib import closing, contextmanager
from functools import partial
from itertools import count

import pytest
from helpers import BACKUPS, FIVE_TOPICS, FULL, PROJECT, edit, hook_output, payload, read, state, tree, write

from indexer import Workspace
from indexer.call import Call
from indexer.config.folders import state_folder
from indexer.search.segments import DamagedIndex, Segments

VAN = "The van is blue and takes diesel"


def reviewed_conflict(ws):
    ws.add("fact", "The staging server is in Frankfurt")
    ws.add("fact", "The staging server is in Dublin")
    return [proposal.id for proposal in ws.review().proposals]


def muted_topic(ws):
    ws.set_topic("Backups")
    ws.mute(ws.show("Backups")[0].id)
    edit(ws.path, FULL, "90 days", "60 days")  # So that the mute has to look for its block by its words.
    ws.sync()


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
    "hook": (
        None,
        lambda ws, _: (
            "Restic" in hook_output(ws, "codex", payload("codex", "UserPromptSubmit", ws.path, prompt=BACKUPS))
        ),
    ),
    "bootstrap": (muted_topic, lambda ws, _: ws.bootstrap().topic),
    "replay": (None, lambda ws, _: ws.replay(PROJECT / "tests/payloads/transcript.jsonl")),
}


@contextmanager
def failing_read(number):
    """Fails one read of a term or a passage, as damage does. Gives a list of the failed reads, and a count of all."""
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


def prepared(root, name):
    """The command, ready to run on a workspace that was just opened, so that nothing comes from a cache."""
    prepare, command = COMMANDS[name]
    write(root, {FULL: FIVE_TOPICS})
    ws = Workspace.init(root)
    ws.add("fact", VAN)
    return partial(command, Workspace(root), prepare(ws) if prepare else None)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_counts_once_if_its_last_read_fails(tmp_path, name):
    command = prepared(tmp_path / "sound", name)
    with failing_read(None) as (_, reads):
        expected = command(), all_that_is_counted(tmp_path / "sound")
    command = prepared(tmp_path / "damaged", name)
    with failing_read(next(reads) - 1) as (failed, _):
        assert (command(), all_that_is_counted(tmp_path / "damaged")) == expected and failed


@pytest.mark.parametrize("name", COMMANDS)
def test_the_index_is_read_only_where_that_is_retried_and_nothing_is_written_there(root, monkeypatch, name):
    command, before_reading, spans = prepared(root, name), [], count()

    def set_is_reading(call, is_reading):
        files = tree(root), tree(state_folder(root))
        if is_reading:
            before_reading.append(files)
            next(spans)
        elif before_reading:
            assert files == before_reading.pop()

    def only_while_reading(real):
        def method(*arguments):
            assert before_reading
            return real(*arguments)

        return method

    monkeypatch.setattr(Call, "is_reading", property(lambda call: bool(before_reading), set_is_reading), raising=False)
    monkeypatch.setattr(Segments, "postings", only_while_reading(Segments.postings))
    monkeypatch.setattr(Segments, "document", only_while_reading(Segments.document))
    command()
    assert next(spans) > 0
