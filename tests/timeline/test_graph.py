import json
import re

import pytest
from helpers import FULL, commit, edit, git, memidx, read, write
from helpers.entries import on_branch, origins

from indexer import Workspace
from indexer.hosts.doctor import diagnose


def test_self_entries_form_one_chain_and_imports_stand_beside_it(ws, root, days_pass):
    first = on_branch(ws, "main", agent="planner").add("event", "Planted the orchard")
    told = ws.add("fact", "The orchard had walnut trees", imported_from="the neighbour", happened="1998/4/1")
    page = ws.add("ingested", "Walnuts like deep soil", "ingested", source_url="https://example.org/walnut")
    days_pass(2)
    last = ws.add("event", "Pruned the orchard")
    lived = ws.timeline()
    assert [event.id for event in lived.events] == [first.id, last.id] and round(lived.elapsed_seconds / 86400) == 2
    assert (first.origin, first.agent, last.agent, told.origin, page.origin) == (
        "self",
        "planner",
        "main",
        "imported",
        "imported",
    )
    assert "likely, second-hand, from the neighbour, as of 1998-04-01" in ws.recall("walnut trees in the orchard?").text
    assert "main: 2 events over 2 days" in memidx(root, "timeline", "show").stdout


@pytest.mark.parametrize(
    "old, new, kind",
    [
        ("after=origin", "after=THIRD", "cycle"),
        ("after=SECOND", "after=ffff", "dangling link"),
        ("id=THIRD", "id=THIRD branch=nowhere", "dangling link"),
        (r"(id=SECOND .*?at=)\S+", r"\g<1>2001-01-01", "time order"),
        (r"(branch=A .*?after=)\w+", r"\g<1>origin", "second origin"),
        (r"(branch=A .*?after=)\w+", r"\g<1>SECOND", "second chain"),
    ],
)
def test_the_check_names_each_fault_with_its_line(ws, root, old, new, kind):
    _, second, third = (ws.add("event", f"Step {name}").id for name in ("one", "two", "three"))
    ws.fork("A", reason="A helper")
    on_branch(ws, "A").add("event", "Step four")
    old, new = (text.replace("SECOND", second).replace("THIRD", third) for text in (old, new))
    write(root, {FULL: re.sub(old, new, read(root, FULL))})
    faults = [fault for fault in ws.check_timeline() if fault.kind == kind]
    assert faults[0].id in read(root, FULL).splitlines()[faults[0].line - 1]
    assert any(check.name == "timeline" and check.result == "fault" for check in diagnose(ws))


def test_forgetting_or_deleting_an_entry_leaves_the_chain_whole(ws, root, tmp_path):
    names = [ws.add("event", f"Step {name}").id for name in ("one", "two", "three", "four")]
    ws.forget(names[1])
    edit(root, FULL, next(line for line in read(root, FULL).splitlines() if "Step three" in line), "")
    assert ws.check_timeline() == [] and [event.id for event in ws.timeline().events] == [*names[:2], names[3]]
    ws.fork("A", reason="A helper")
    on_branch(ws, "A").correct(names[0], "Step zero")
    write(tmp_path, {"out.json": json.dumps(ws.export())})
    other = Workspace.init(tmp_path / "other")
    other.add("event", "Its own start")
    other.import_entries(tmp_path / "out.json")
    assert other.check_timeline() == [] and origins(on_branch(other, "A")).keys() >= {"Step zero", "Step four"}


def test_two_clones_that_extend_one_branch_merge_cleanly_and_are_mended(ws, root, tmp_path):
    ws.add("event", "Opened the shop", topic="Diary")
    commit(root)
    git(root, "clone", "-q", ".", str(tmp_path / "clone"))
    other = Workspace.init(tmp_path / "clone")
    for clone, deed in ((ws, "Opened the shop early"), (other, "Opened the shop late")):
        clone.add("event", deed, topic="Diary")
        commit(clone.path)
    git(root, "pull", "-q", "--no-rebase", str(other.path))
    git(other.path, "pull", "-q", "--no-rebase")
    report = memidx(root, "timeline", "check", code=1).stdout
    assert re.match(rf"{FULL}:\d+: unrecorded fork: .*`memidx timeline mend`", report)
    assert [check.result for check in diagnose(ws) if check.name == "timeline"] == ["note"]
    for clone in (ws, other):
        assert clone.mend_timeline() == ["main"]
        commit(clone.path)
    git(root, "pull", "-q", "--no-rebase", str(other.path))
    ws.add("event", "Closed the shop")
    assert read(root).count("[Diary]") == read(root).count("memidx:end") == 1 and ws.sync(check=True).in_sync
    assert ws.check_timeline() == [] and ws.timeline().count == 5 and [c.action for c in ws.audit()].count("add") == 4


def test_markup_in_an_entry_is_escaped_in_the_chart(ws):
    ws.add("fact", 'a"] --> evil["<b>x</b>\nclick n0 href')
    assert not re.search(r"<b>|\] --|\n\s*click", ws.timeline_mermaid())
