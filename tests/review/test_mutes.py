"""`mute` keeps text out of automatic recall, follows it through edits, and tells git nothing that git ignores."""

import shutil

import pytest
from helpers import BACKUPS, FULL, OLLAMA, append, commit, edit, git, memidx, memidx_json, read, write
from helpers.notes import KILN
from helpers.turns import recalled

from indexer import MemidxError, Workspace
from indexer.config.folders import cache_folder

KILN_QUESTION = "how long does the kiln cool before unloading stoneware?"


@pytest.mark.parametrize("name", ["Kiln", "kiln", "memory/kiln.md", "./memory/kiln.md:3-3", "ID", "ABSOLUTE"])
def test_each_kind_of_name_mutes_and_unmutes(ws, root, name):
    write(root, {"memory/kiln.md": KILN})
    name = {"ID": ws.search("stoneware")[0].id[:6], "ABSOLUTE": str(root / "memory/kiln.md")}.get(name, name)
    assert "two days" in recalled(ws, KILN_QUESTION)
    assert len(ws.mute(name)) == len(ws.mute(name)) == ws.status().muted == 1
    assert read(root, "memidx.toml").count('"mute"') == 1
    assert "two days" not in recalled(ws, KILN_QUESTION) and "Restic" in recalled(ws, BACKUPS)
    assert "two days" in ws.search("stoneware")[0].text and ws.show("Kiln")
    assert ws.mute(name, remove=True) == [] and "two days" in recalled(ws, KILN_QUESTION)


def test_what_the_conversation_carries_is_muted_too(ws):
    assert "Restic" in ws.recall(BACKUPS).text
    ws.mute("Backups")
    assert "Restic" not in ws.recall("and at what time?").text


def test_undo_reverses_a_mute_and_its_removal(ws, root):
    before = read(root, "memidx.toml")
    ws.mute("Backups")
    ws.mute("Backups", remove=True)
    assert ws.undo().command == "unmute" and recalled(ws, BACKUPS) == ""
    assert ws.undo().command == "mute" and read(root, "memidx.toml") == before and recalled(ws, BACKUPS)


@pytest.mark.parametrize("sees_the_rename", [True, False])
def test_a_mute_follows_a_renamed_topic_and_a_moved_note(ws, root, sees_the_rename):
    write(root, {"memory/kiln.md": KILN})
    ws.mute("Backups")
    ws.mute("memory/kiln.md")
    edit(root, FULL, "## Backups", "## Nightly copies")
    (root / "memory/kiln.md").rename(root / "memory/pottery.md")
    if not sees_the_rename:
        shutil.rmtree(cache_folder(root))
    ws = Workspace(root)
    assert [one.name for one in ws.mute()] == ["memory/pottery.md", "Nightly copies"]
    assert recalled(ws, BACKUPS) == recalled(ws, KILN_QUESTION) == ""
    assert len(ws.mute("Nightly copies", remove=True)) == 1 and "Restic" in recalled(ws, BACKUPS)


@pytest.mark.parametrize(
    ("question", "old", "new"), [(BACKUPS, "90 days", "sixty days"), ("高山烏龍什麼時候訂貨？", "四月", "五月")]
)
def test_a_muted_block_stays_muted_after_a_small_edit(ws, root, question, old, new):
    ws.mute(ws.search(question)[0].id)
    edit(root, FULL, old, new)
    assert recalled(ws, question) == "" and ws.mute()[0].name == ws.search(question)[0].id


def test_a_rewritten_block_comes_back_and_status_says_so(ws, root):
    name = ws.search("solenoid")[0].id
    ws.mute(name)
    edit(root, FULL, "Irrigation valve 3 sticks open; tap the solenoid before replacing it.", "Tomatoes need shade.")
    assert "Tomatoes" in recalled(ws, "do greenhouse tomatoes need shade?")
    assert any("memidx.toml:" in problem and "rewritten" in problem for problem in ws.status().problems)
    assert ws.mute(name, remove=True) == [] and not any("rewritten" in problem for problem in ws.status().problems)


def test_the_mute_of_a_deleted_block_does_not_pass_to_its_neighbour(ws, root):
    oven = "### Oven\n\nIt is descaled on the first Monday of each month by {}.\n\n"
    write(root, {"memory/care.md": "# Care\n\n## Machines\n\n" + oven.format("Priya") + oven.format("Tomas")})
    (muted,) = ws.mute(ws.search("Priya")[0].id)
    assert "Tomas" not in ws.show(muted.name)[0].text
    edit(root, "memory/care.md", oven.format("Priya"), "")
    assert ws.mute() == []


def test_an_entry_stays_muted_when_updated_but_its_correction_is_recalled(ws):
    name = ws.add("fact", "The delivery van is parked behind the bakery.").id
    ws.mute(name)
    ws.update(name, "content", "The delivery van is parked beside the bakery.")
    assert recalled(ws, "where is the delivery van parked?") == ""
    ws.correct(name, "The delivery van is parked opposite the bakery.")
    assert "opposite" in recalled(ws, "where is the delivery van parked?")


def test_an_index_line_is_not_recalled_in_place_of_its_muted_topic(adopt):
    ws = adopt({"MEMORY.md": "- [Kiln](memory/kiln.md) — cooling stoneware\n", "memory/kiln.md": KILN})
    ws.mute("memory/kiln.md")
    assert recalled(ws, KILN_QUESTION) == ""


@pytest.mark.parametrize("name", ["Kiln", "memory/kiln.md", "memory/kiln.md:3"])
def test_git_learns_nothing_of_an_ignored_note(ws, root, name, tmp_path, monkeypatch):
    commit(root)
    append(root, ".gitignore", "/memory/k*\n")
    write(root, {"memory/kiln.md": KILN})
    block = ws.search("stoneware")[0].id
    ws.mute(name)
    edit(root, "memory/kiln.md", "two days", "three days")
    assert recalled(ws, KILN_QUESTION) == ""
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("HOME", str(tmp_path / "another"))
        other = Workspace(root)
        assert other.mute() == [] and other.warnings == []
    assert ws.mute(name, remove=True) == []
    assert "kiln" not in read(root, "memidx.toml").lower() and block not in read(root, "memidx.toml")


def test_a_note_made_private_is_no_longer_named(ws, root):
    write(root, {"memory/kiln.md": KILN})
    ws.mute("Kiln")
    write(root, {"memory/kiln.md": "---\nprivate: true\n---\n" + KILN})
    done = memidx(root, "mute")
    assert "kiln" not in (done.stdout + done.stderr).lower() and "Delete the line" in done.stderr
    with pytest.raises(MemidxError, match="No block or topic"):
        ws.mute("memory/kiln.md")


def test_two_clones_mutes_merge(ws, root, tmp_path):
    commit(root)
    git(tmp_path, "clone", "-q", str(root), "clone")
    Workspace.init(tmp_path / "clone").mute("Ollama fallback")
    commit(tmp_path / "clone")
    ws.mute("Backups")
    commit(root)
    git(root, "pull", "-q", "--no-rebase", "--no-edit", str(tmp_path / "clone"))
    assert recalled(ws, BACKUPS) == recalled(ws, OLLAMA) == "" and ws.status().muted == 2


@pytest.mark.parametrize("detail", ["block", "block a b c d e", "local", "note", "entry", "nonsense x"])
def test_a_line_mangled_by_hand_never_stops_recall(ws, root, detail):
    append(
        root, "memidx.toml", f'review."2026-01-01 00" = {{ action = "mute", topic = "../x", detail = "{detail}" }}\n'
    )
    assert "Restic" in recalled(ws, BACKUPS) and ws.status().muted == 0


def test_the_mute_command_lists_mutes_and_unmutes(ws, root):
    assert memidx(root, "mute").stdout == "Nothing is muted.\n"
    assert memidx(root, "mute", "茶叶进货").stdout.startswith("Muted topic 茶葉進貨 (1 block).")
    assert [one["name"] for one in memidx_json(root, "mute")["muted"]] == ["茶葉進貨"]
    assert "Muted" in memidx(root, "status").stdout
    assert "The topic '茶葉進貨' is" in memidx(root, "mute", "--remove", ws.search("烏龍")[0].id, code=1).stderr
    assert "Did you mean 'Backups'" in memidx(root, "mute", "Bakcups", code=1).stderr
    assert "no passage in those lines" in memidx(root, "mute", f"{FULL}:900", code=1).stderr
    assert "needs an id" in memidx(root, "mute", "--remove", code=2).stderr
    assert memidx(root, "mute", "--remove", "茶葉進貨").stdout == "Unmuted topic 茶葉進貨 (1 block).\n"


def test_nothing_takes_the_place_of_a_muted_answer_and_why_says_so(ws):
    ws.mute("Ollama fallback")
    assert ws.recall("what is the timeout of the Ollama fallback?").text == ""
    assert ws.why().turns[0].silence == "the note that matches is muted"
    assert "two weeks" in recalled(ws, "what is the timeout for a stale card?")


def test_a_fact_added_to_a_muted_block_is_recalled(ws, root):
    write(root, {"memory/kiln.md": KILN})
    ws.mute("memory/kiln.md:3")
    append(root, "memory/kiln.md", "Its spare fuse is in the blue drawer.\n")
    assert "blue drawer" in recalled(ws, "where is the spare fuse?")


def test_a_session_does_not_open_with_a_muted_sentence(ws):
    for _ in range(3):
        ws.recall(BACKUPS)
    assert "Restic copies" in ws.bootstrap().text
    ws.mute("Backups")
    assert "Restic copies" not in ws.bootstrap().text


def test_unmute_names_the_command_that_does_it(ws, root):
    assert "memidx mute --remove" in memidx(root, "unmute", "Backups", code=2).stderr
