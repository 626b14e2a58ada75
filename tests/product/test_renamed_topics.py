"""What was stored under a heading's name holds for the topic that its text has now."""

import shutil

import pytest
from helpers import FIVE_TOPICS, FULL, edit, index_lines, read, write
from releases import record_topics

from indexer import Workspace, clock
from indexer.config.folders import state_folder


@pytest.fixture
def ws(root, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: record_topics.NOW + 60)
    shutil.copytree(record_topics.FOLDER / "workspace", root, dirs_exist_ok=True)
    shutil.copytree(record_topics.FOLDER / "state", state_folder(root))
    return Workspace(root)


def test_pins_and_prunes_carry_over_and_nothing_stored_is_rewritten(ws, root):
    settings = read(root, "memidx.toml")
    report = ws.sync()
    assert (report.rescued, report.warnings, ws.status().problems) == (0, [], [])
    assert [line.partition("]")[0] for line in index_lines(root)[1:]] == [
        "- [Backups",
        "- [Van",
        "- [Roof leak",
        "- Also: 印表機卡紙, Lisbon trip",
    ]
    assert ws.pin() == ["Roof leak"] and read(root, "memidx.toml") == settings


@pytest.mark.parametrize("name", ["Roofer", "Roof leak"])
def test_a_pin_is_removed_by_either_name(ws, name):
    assert ws.pin(name, remove=True) == []


def test_counts_carry_over(ws):
    assert ws.status().coldest == {"Roof leak": 5, "Lisbon trip": 5, "印表機卡紙": 5, "Van": 4}


@pytest.mark.parametrize("is_a_clone", [False, True])
def test_last_hits_carry_over_in_every_clone(ws, root, monkeypatch, is_a_clone):
    monkeypatch.setattr(clock, "now", lambda: record_topics.NOW + 40 * 86400)
    if is_a_clone:
        shutil.rmtree(state_folder(root))
        (root / "memory/index_state.json").unlink()
    for _ in range(4):
        ws.recall("when does restic copy the database?", session="c")
    (proposal,) = (proposal for proposal in ws.review().proposals if proposal.topic == "Van")
    assert proposal.evidence.last_hit.startswith("2026-12-25")


def test_an_old_link_still_shows_its_text(ws):
    assert "tyres" in ws.show("memory/2026-11-03.md#0915-van")[0].text and "Odell" in ws.show("Roofer")[0].text


def test_ids_and_cues_survive_a_change_of_topic(ws, root):
    (hit,) = ws.search("tyres")
    ws.add_cues([{"id": hit.id, "cues": ["puncture"]}])
    edit(root, "memory/2026-11-03.md", "## 09:15", "# Winter driving\n\n## 09:15")
    assert [(found.id, found.topic) for found in ws.search("puncture")] == [(hit.id, "Winter driving")]


def test_a_later_note_with_the_same_heading_inherits_nothing(ws, root):
    write(root, {"memory/2027-02-01.md": "# Porto trip\n\n## Hotel\n\nIt is by the river.\n"})
    ws.sync()
    assert "- [Porto trip](" in read(root)


def test_a_decision_on_a_topic_leaves_alone_a_note_with_that_subheading(adopt):
    ws = adopt({FULL: FIVE_TOPICS, "memory/2026-01-02.md": "# Payments outage\n\n## Backups\n\nThey were fine.\n"})
    ws.pin("Payments outage"), ws.pin("Backups")
    assert ws.pin("Backups", remove=True) == ["Payments outage"]
