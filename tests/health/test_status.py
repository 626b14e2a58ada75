import re
import shlex

from helpers import memidx, memidx_json, read
from helpers.entries import on_branch, origins


def test_hand_written_links_to_private_and_missing_notes_are_reported(adopt):
    ws = adopt({"MEMORY.md": "- [A](memory/a.md)\n- [B](memory/b.md)\n", "memory/a.md": "---\nprivate: true\n---\nx"})
    assert [problem[:30] for problem in ws.status().problems] == [
        "MEMORY.md:1: this hand-written",
        "MEMORY.md:2: links to memory/b",
    ]


def held_back(ws):
    return [(fork.branch, fork.entries, fork.own) for fork in ws.status().held_back]


def follow(ws, fork):
    memidx(ws.path, *shlex.split(re.search("`memidx (.*?)`", fork.fix)[1]))


def test_an_open_fork_is_named_while_it_keeps_entries_out_of_the_index(ws, root):
    ws.add("fact", "Zebras graze", topic="Zebras")
    ws.fork("api", reason="A helper")
    assert held_back(ws) == [] and "open fork" not in memidx(root, "status").stdout
    on_branch(ws, "api").add("fact", "Wombats dig", topic="Wombats")
    assert "fork api keeps 1 entry out of the index (1 of its own, 0 that it lacks)" in memidx(root, "status").stdout
    ws.add("fact", "Meerkats watch", topic="Meerkats")
    assert held_back(ws) == held_back(on_branch(ws, "api")) == [("api", 2, 1)]
    assert memidx_json(root, "status")["held_back"][0]["entries"] == 2
    assert set(re.findall("Zebras|Wombats|Meerkats", read(root))) == {"Zebras"}
    follow(ws, ws.status().held_back[0])
    assert held_back(ws) == [] and "Wombats" in read(root) and "Meerkats" in read(root)


def test_the_fix_merges_a_fork_into_the_open_branch_that_it_came_from(ws):
    ws.fork("api", "ui", reason="Two helpers")
    for parent in ("api", "ui"):
        on_branch(ws, parent).fork(f"{parent}/deep", reason="A helper's helper")
        on_branch(ws, f"{parent}/deep").add("fact", f"The {parent} has tests")
    ws.merge("ui", into="main", reason="Done")
    fixes = [re.search(r"merge (.*) --reason", fork.fix)[1] for fork in ws.status().held_back]
    assert fixes == ["api/deep --into api", "ui/deep --into main"]


def test_an_unwanted_fork_ends_by_forgetting_and_merging(ws, root):
    kept = ws.add("fact", "The gate opens at 8 am", topic="Gate")
    ws.fork("trial", reason="An idea")
    trial = on_branch(ws, "trial")
    unwanted = [trial.add("fact", "Wombats dig"), trial.correct(kept.id, "The gate opens at 9 am")]
    (fork,) = ws.status().held_back
    assert (fork.entries, fork.own) == (3, 2) and "Gate" not in read(root)
    for entry in unwanted:
        assert entry.id in memidx(root, "timeline", "show", "--branch", "trial").stdout
        memidx(root, "forget", entry.id)
    follow(ws, fork)
    assert origins(ws) == {kept.content: "self"} and "Gate" in read(root)
    assert held_back(ws) == [] and ws.check_timeline() == []
