"""Adding an entry: its line, its topic, and duplicates."""

import subprocess
import sys

import pytest
from helpers import FULL, append, read


def test_an_entry_is_a_bullet_that_is_indexed_and_recalled_with_its_confidence(ws, root):
    added = ws.add("preference", "Prefers oolong from Alishan", "inferred", "drinks.tea", context="at work")
    assert f"- Prefers oolong from Alishan <!-- memidx id={added.id} type=preference tags=drinks.tea" in read(
        root, FULL
    )
    assert "oolong" in read(root) and ws.sync(check=True).in_sync
    recalled = ws.recall("which oolong from Alishan?")
    assert (
        f"(preference, uncertain, context: at work; id {added.id[:8]})\n> - Prefers oolong from Alishan\n"
        in recalled.text
    )
    assert ws.list_entries()[0].access_count == 1


def test_an_entry_is_filed_where_it_is_asked_or_fits(ws, root):
    assert ws.add("fact", "Restic prunes old snapshots on Sundays").topic == "Backups"
    assert ws.add("fact", "Seeds come from the co-op", topic="greenhouse").topic == "Greenhouse"
    assert ws.add("fact", "高山烏龍的運費由茶園負擔").topic == "茶葉進貨"
    assert ws.add("preference", "Prefers window seats").topic == "Preferences"
    assert ws.add("fact", "Alpha", topic="A *new* <!-- one").topic == ws.add("fact", "Beta", topic="a new one").topic


def test_adding_what_a_bullet_says_makes_that_bullet_the_entry(ws, root):
    append(root, FULL, "\n## Van\n\n* The van takes diesel\n")
    added = ws.add("fact", "the van takes diesel")
    assert (
        added.duplicate
        and read(root, FULL).count("diesel") == 1
        and f"* The van takes diesel <!-- memidx id={added.id}" in read(root, FULL)
    )


def test_two_processes_adding_fifty_each_leave_a_hundred(ws, root):
    code = "import sys, indexer\nws = indexer.Workspace(sys.argv[1])\n"
    code += "for n in range(50): ws.add('fact', f'Crate {sys.argv[2]}{n} is full')"
    writers = [subprocess.Popen([sys.executable, "-c", code, root, who]) for who in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(ws.list_entries()) == read(root, FULL).count("is full") == 100


def test_a_duplicate_may_differ_in_wording_but_not_in_symbols(ws):
    for first, second in (
        ("Use a != b", "Use a = b"),
        ("Delete *.log", "Delete .log"),
        ("Run branch -d", "Run branch -D"),
    ):
        assert ws.add("fact", first).id != ws.add("fact", second).id
    for first, second in (("I live in Berlin", "User lives in Berlin."), ("我喜欢猫", "使用者喜歡貓")):
        assert ws.add("fact", first).id == ws.add("fact", second).id


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The config is in ./conf", "The config is in ../conf"),
        ("Logs go to /var/App", "Logs go to /var/app"),
        ("The link gives 100 Mb", "The link gives 100 MB"),
        ("The shelf is 6' wide", 'The shelf is 6" wide'),
    ],
)
def test_facts_that_differ_in_a_path_or_a_unit_are_no_duplicates(ws, one, other):
    first = ws.add("fact", one)
    assert not ws.add("fact", other).duplicate and ws.add("fact", f"{one}.").id == first.id
