"""Forks and merges, and what each branch sees."""

import re

import pytest
from helpers import hook, memidx, memidx_json, payload, read, tree, write
from helpers.entries import decide_trust, on_branch, origins

from indexer import MemidxError, Workspace


def test_a_branch_sees_its_past_and_not_its_siblings(ws, root):
    ws.add("fact", "Zebras graze here", topic="Animals")
    ws.fork("A", "B", reason="Two keepers")
    a, b = on_branch(ws, "A"), on_branch(ws, "B")
    for who, animal in ((a, "Aardvarks"), (b, "Buffaloes"), (ws, "Meerkats")):
        who.add("fact", f"{animal} graze here", topic="Animals")
    a.fork("A1", reason="A helper")
    a.add("fact", "Antelopes graze here", topic="Animals")
    write(
        root,
        {
            "memory/a.md": "---\nbranch: A\n---\nArmadillos graze here.\n",
            "memory/c.md": "---\nimported_from: dana\n---\nCamels graze here.\n",
        },
    )

    def animals(found):
        return sorted(set(re.findall(r"(\w+) graze", repr(found))))

    deep = on_branch(ws, "A1")
    assert (
        animals(deep.search("graze", 9))
        == animals(deep.recall("what grazes here?").text)
        == ["Aardvarks", "Armadillos", "Camels", "Zebras"]
    )
    assert animals(b.get("graze")) == ["Buffaloes", "Zebras"] and animals(b.search("graze", 9)) == [
        "Buffaloes",
        "Camels",
        "Zebras",
    ]
    labels = {hit.text.split()[-3]: hit.label for hit in on_branch(ws, "B", also_branches=["A"]).search("graze", 9)}
    assert labels["Aardvarks"].endswith("from branch A") and labels["Armadillos"].endswith("from branch A")
    assert labels["Camels"] == "second-hand, from dana" and labels["Zebras"] == "fact, sure"
    ws.sync()
    assert "Zebras" in read(root) and not re.search("Aardvark|Buffalo|Meerkat|Antelope|Armadillo", read(root))
    assert [event.type for event in deep.timeline().events] == [
        "fact",
        "fork",
        "fact",
        "fork",
    ] and ws.check_timeline() == []


def test_the_branch_is_chosen_per_process_and_reaches_hooks(ws, root, monkeypatch):
    ws.fork("A", reason="A helper")
    memidx(root, "add", "fact", "The aardvark sleeps in the barn", "--branch", "A")
    assert memidx_json(root, "search", "aardvark")["hits"] == []
    assert "only: main, A" in memidx(root, "--branch", "Z", "list", code=1).stderr
    asked = payload("codex", "UserPromptSubmit", root, prompt="where does the aardvark sleep?")
    monkeypatch.setenv("MEMIDX_BRANCH", "A")
    assert "barn" in hook("codex", stdin=asked) and Workspace(root).get("aardvark")
    monkeypatch.setenv("MEMIDX_BRANCH", "Z")
    assert "Restic" in hook("codex", stdin={**asked, "prompt": "when does restic run?"})


def test_a_merge_imports_each_branchs_own_entries_and_checks_them(ws, root):
    shared = ws.add("fact", "The gate opens at 8 am")
    ws.fork("A", "B", reason="Two keepers")
    a, b = on_branch(ws, "A"), on_branch(ws, "B")
    a.correct(shared.id, "The gate opens at 9 am", "Saw the sign")
    assert list(origins(b)) == list(origins(ws)) == [shared.content] and list(origins(a)) == ["The gate opens at 9 am"]
    a.add("fact", "The pond holds 10 ducks"), b.add("fact", "The pond holds 12 ducks"), b.add("fact", "The barn is red")
    assert len(ws.merge("A", "B", into="C", reason="Together again").conflicts) == 3
    c = on_branch(ws, "C")
    c.add("fact", "The roof leaks")
    assert origins(c) == {shared.content: "self", "The barn is red": "imported", "The roof leaks": "self"}
    assert [event.type for event in c.timeline().events] == ["fact", "fork", "merge", "fact"]
    decide_trust(ws, "9 am", True), decide_trust(ws, "10 ducks", False)
    assert sorted(origins(c)) == [
        "The barn is red",
        "The gate opens at 9 am",
        "The pond holds 12 ducks",
        "The roof leaks",
    ]
    assert (
        origins(a) == {"The gate opens at 9 am": "self", "The pond holds 10 ducks": "self"}
        and ws.check_timeline() == []
    )
    chart = ws.timeline_mermaid()
    assert all(part in chart for part in ("fork into A,B", "merge of A,B", "x--x|conflicts|", "|superseded by|"))


def test_merging_into_main_keeps_its_own_entries_and_imports_the_rest(ws, root):
    ws.fork("A", reason="A helper")
    ws.add("fact", "The barn is red"), on_branch(ws, "A").add("fact", "The aardvark sleeps late")
    ws.merge("A", into="main", reason="Done")
    assert origins(ws) == {"The barn is red": "self", "The aardvark sleeps late": "imported"} and "aardvark" in read(
        root
    )
    ws.undo()
    assert list(origins(ws)) == ["The barn is red"] and ws.audit()[-1].action == "undo"


def test_bad_branch_commands_change_nothing(ws, root):
    ws.fork("A", reason="A helper")
    before = tree(root)
    for attempt, message in (
        (lambda: ws.fork("a", reason="Again"), "taken"),
        (lambda: ws.fork("x y", reason="Odd"), "letters"),
        (lambda: ws.fork("B", reason=" "), "reason"),
        (lambda: ws.merge("A", "Z", into="C", reason="Typo"), "no branch 'Z'"),
        (lambda: ws.merge("A", into="C", reason="Alone"), "two branches"),
        (lambda: ws.add("fork", "By the back door"), "timeline's own"),
        (lambda: ws.add("fact", "When?", happened="last May"), "no date"),
    ):
        with pytest.raises(MemidxError, match=message):
            attempt()
    assert tree(root) == before


def test_a_branch_gets_the_successor_of_what_its_ancestor_strikes_out(ws):
    old = ws.add("fact", "The API listens on port 8080")
    ws.fork("A", reason="A helper")
    ws.correct(old.id, "The API listens on port 7070")
    assert origins(on_branch(ws, "A")) == {"The API listens on port 7070": "imported"}


def test_undo_and_the_current_topic_are_each_branchs_own(ws, root):
    ws.fork("A", "B", reason="Two keepers")
    a, b = on_branch(ws, "A"), on_branch(ws, "B")
    a.add("fact", "Wombats dig"), b.add("fact", "Bats fly"), a.set_topic("Wombat plans")
    with pytest.raises(MemidxError, match="branch A has entries"):
        ws.undo()
    a.undo()
    assert (origins(a), list(origins(b))) == ({}, ["Bats fly"])
    assert (a.topic().topic, b.topic().topic) == ("Wombat plans", None) and "Wombat" not in repr(tree(root))


def test_a_new_branch_that_takes_over_is_listed_until_its_ancestor_goes_on(ws, root):
    ws.fork("A", "B", reason="Two keepers")
    ws.merge("A", "B", into="C", reason="Together")
    on_branch(ws, "C").add("fact", "Wombats dig")
    assert "Wombats" in read(root)
    ws.add("fact", "Bats fly")
    assert "Wombats" not in read(root)
