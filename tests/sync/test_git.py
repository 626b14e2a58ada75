import pytest
from helpers import FIVE_TOPICS, FULL, append, commit, edit, fits_budget, git, read, sections, write

from indexer import Workspace
from indexer.storage.git import Git


def test_an_edited_region_in_a_clone_is_sorted_out_from_git(ws, root, tmp_path):
    commit(root)
    git(tmp_path, "clone", "-q", str(root), "clone")
    clone = tmp_path / "clone"
    edit(clone, "MEMORY.md", "- [Backups]", "- Mine.\n- [Backups]")
    edit(clone, FULL, "Restic", "Kopia")
    assert Workspace(clone).sync().rescued == 1 and "Restic" not in read(clone)


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_two_clones_merge(ws, root, tmp_path, style):
    commit(root)
    write(root, {".git/info/attributes": "MEMORY.md merge=text\n"})  # As where git is not told to keep both sides.
    git(tmp_path, "clone", "-q", str(root), "clone")
    clone = tmp_path / "clone"
    for place, topic in ((root, "Kiln"), (clone, "Loom")):
        append(place, FULL, f"\n## {topic}\n\nThe {topic} is serviced yearly.\n")
        Workspace(place).sync()
        append(place, "MEMORY.md", f"- {topic} remark.\n")
        commit(place)
    git(root, "-c", f"merge.conflictStyle={style}", "pull", "--no-rebase", str(clone), check=False)
    assert "<<<<<<<" in read(root) and "<<<<<<<" not in read(root, FULL)
    assert ws.sync().rescued == 2
    text = read(root)
    assert not any(marker in text for marker in ("<<<<<<<", "=======", "|||||||")) and text.count("memidx:end") == 1
    assert all(text.count(part) == 1 for part in ("[Kiln]", "[Loom]", "Kiln remark", "Loom remark", "[Backups]"))


def test_a_third_clone_tidies_what_a_clean_merge_left(ws, root, tmp_path):
    commit(root)
    git(tmp_path, "clone", "-q", str(root), "clone")
    for place, word in ((root, "Kopia"), (tmp_path / "clone", "Borg")):
        edit(place, FULL, "Restic", word)
        Workspace(place).sync()
        commit(place)
    git(root, "pull", "--no-rebase", str(tmp_path / "clone"))
    git(tmp_path, "clone", "-q", str(root), "third")
    assert Workspace(tmp_path / "third").sync().rescued == 0 and read(tmp_path / "third").count("[Backups]") == 1


def test_a_clone_with_crlf_is_in_sync(adopt, root, tmp_path):
    adopt({"MEMORY.md": "# M\n\n" + sections(300)})
    commit(root)
    git(tmp_path, "-c", "core.autocrlf=true", "clone", "-q", str(root), "clone")
    assert "\r\n" in read(tmp_path / "clone") and fits_budget(tmp_path / "clone")
    assert Workspace(tmp_path / "clone").sync(check=True).in_sync


def test_git_ignored_notes_are_searched_but_not_listed(adopt, root):
    git(root, "init", "-q")
    ws = adopt({".gitignore": "memory/local.md", "memory/local.md": "# Local\n\nwombat\n", FULL: FIVE_TOPICS})
    assert ws.search("wombat") and "Local" not in read(root)


def test_daily_use_leaves_git_clean(ws, root, days_pass):
    commit(root)
    days_pass(1)
    for _ in range(20):
        ws.search("restic")
        ws.recall("when does restic copy the database?")
        ws.sync()
    assert (root / "MEMORY_TOPIC.md").exists() and git(root, "status", "--porcelain") == ""


def test_text_does_not_move_from_an_ignored_file_into_a_published_one(adopt, root):
    git(root, "init", "-q")
    ws = adopt({".gitignore": "MEMORY.md\n", "MEMORY.md": sections(40)})
    assert "widget" not in read(root, FULL) and any("could be published" in warning for warning in ws.warnings)


@pytest.mark.parametrize("obstacle", ["linked folder", "link to it", "no git"])
def test_an_ignored_note_stays_unlisted_when_git_cannot_say(adopt, root, monkeypatch, obstacle):
    git(root, "init", "-q")
    write(root, {".gitignore": "memory/secret.md\n", "memory/secret.md": "# Plan\n\nwombat\n", "docs/a.md": "okapi\n"})
    (root / "memory/docs").symlink_to("../docs")
    if obstacle == "link to it":
        (root / "memory/alias.md").symlink_to("secret.md")
    if obstacle == "no git":
        monkeypatch.setenv("PATH", "")
    adopt({})
    assert "okapi" in read(root) and "wombat" not in read(root)


def test_text_does_not_move_out_of_the_repository(adopt, root):
    git(root, "init", "-q")
    ws = adopt({".gitignore": "memory/\n", "MEMORY.md": sections(40)})
    assert sections(40) in read(root) and any("leave the repository" in warning for warning in ws.warnings)


def test_sync_names_a_removed_line_that_a_merge_brought_back(ws, root, tmp_path):
    edit(root, "MEMORY.md", "nine.\n", "nine.\n- The editor is vim.\n")
    commit(root)
    git(root, "clone", "-q", ".", str(tmp_path / "clone"))
    edit(root, "MEMORY.md", "- The shop opens at nine.\n", ""), edit(tmp_path / "clone", "MEMORY.md", "vim", "emacs")
    commit(root), commit(tmp_path / "clone")
    git(root, "pull", "-q", "--no-rebase", str(tmp_path / "clone"))
    ws.sync()
    assert ws.warnings[0].startswith("MEMORY.md:3,4: one side")


@pytest.fixture
def clone(ws, root, tmp_path):
    commit(root)
    git(tmp_path, "clone", "-q", str(root), "clone")
    return tmp_path / "clone"


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
@pytest.mark.parametrize("entry_is_ours", [True, False])
def test_an_entry_stands_under_its_own_topic_after_a_pull(root, clone, how, entry_is_ours):
    with_entry, with_topic = (root, clone) if entry_is_ours else (clone, root)
    Workspace(with_entry).add("fact", "Never open the roof vent", topic="Greenhouse")
    Workspace(with_topic).add("fact", "Leave the door open", topic="Shed")
    commit(root)
    commit(clone)
    git(root, "reset", "--hard")  # Like a stash or an idle pull, this sets ORIG_HEAD.
    Workspace(root).sync()
    git(root, "pull", how, str(clone))
    Workspace(root).sync()
    assert [Workspace(root).search(word)[0].topic for word in ("vent", "door")] == ["Greenhouse", "Shed"]
    assert read(root, FULL).count("roof vent") == 1


def test_a_strayed_line_is_named_and_an_entry_that_is_moved_by_hand_stays(ws, root, clone):
    append(clone, FULL, "- The fan rattles.\n")
    Workspace(clone).add("fact", "Never open the roof vent", topic="Greenhouse")
    append(root, FULL, "\n## Shed\n\n- Leave the door open.\n")
    commit(root)
    commit(clone)
    git(root, "pull", "--no-rebase", str(clone))
    assert FULL in ws.sync().changed
    assert any("was written under 'Greenhouse'" in warning for warning in ws.warnings)
    git(root, "checkout", FULL)
    ws.sync()
    assert ws.search("vent")[0].topic == "Shed"


@pytest.mark.parametrize("attributes", ["", "memidx.toml merge=text\n"])
@pytest.mark.parametrize("form", ['exclude = ["{}.md"]', 'exclude = "{}.md"', 'exclude = [\n  "{}.md"\n]'])
def test_settings_that_both_clones_changed(ws, root, clone, form, attributes):
    write(root, {".git/info/attributes": attributes})
    for place, name, budget in ((root, "otter", 500), (clone, "stork", 600)):
        edit(place, "memidx.toml", "# exclude = []", form.format(name))
        edit(place, "memidx.toml", "# budget = 800", f"budget = {budget}")
        write(place, {f"memory/{name}.md": "wombat\n"})
        commit(place)
    git(root, "pull", "--no-rebase", str(clone), check=False)
    assert ws.search("restic") and not ws.search("wombat")
    assert [warning for warning in ws.sync().warnings if "budget is set twice" in warning]


def test_stashed_text_is_no_loss_and_can_be_restored_once_the_stash_is_dropped(ws, root):
    commit(root)
    append(root, FULL, sections(20))
    ws.sync()
    git(root, "stash")
    assert not ws.sync().warnings
    git(root, "stash", "drop")
    ws.restore()
    assert "widget19" in read(root, FULL)


@pytest.mark.parametrize("refs", ["files", "reftable"])
def test_git_is_asked_for_its_branch_and_its_unfinished_work(ws, root, refs):
    git(root, "init", "-q", "-b", "main", *(["--ref-format=reftable"] if refs == "reftable" else []), check=False)
    if not (root / ".git").exists():
        pytest.skip("This git is older than 2.45, and has no reftable.")
    write(root, {"code.txt": "base"})
    commit(root)
    git(root, "checkout", "-b", "other")
    write(root, {"code.txt": "other", FULL: FIVE_TOPICS + sections(20)})
    ws.sync()
    commit(root)
    git(root, "checkout", "main")
    assert not ws.sync().warnings and not Git(root).unfinished()
    write(root, {"code.txt": "main"})
    commit(root)
    git(root, "cherry-pick", "other", check=False)
    assert Git(root).unfinished()


def test_an_entry_that_was_given_a_new_heading_after_a_reset_stays_there(ws, root):
    commit(root)
    ws.add("fact", "Never open the roof vent", topic="Greenhouse")
    commit(root)
    git(root, "reset", "--soft", "HEAD~1")
    edit(root, FULL, "- Never open", "## Safety\n\n- Never open")
    commit(root)
    ws.sync()
    assert ws.search("vent")[0].topic == "Safety"


@pytest.mark.parametrize(
    "merged",
    [
        'exclude = ["hr/*"]\nexclude = ["hr/*", "!hr/team.md", "diary.md"]\n',
        'exclude = ["hr/*", "!hr/*.md", "hr/team.md"]\nexclude = ["hr/*", "!hr/*.md"]\n',
        'exclude = [\n  "hr/*",\nnot_secrets = [\n  "Showroom2026",\n]\n',
    ],
)
def test_what_one_side_excluded_stays_excluded(ws, root, merged):
    write(root, {"memory/hr/team.md": "wombat\n"})
    append(root, "memidx.toml", merged)
    assert ws.search("restic") and not ws.search("wombat")


def test_an_entry_does_not_keep_a_stash_from_being_popped_but_a_private_note_leaves_the_index(ws, root):
    write(root, {"memory/bees.md": "# Bees\n\nTwo hives.\n"})
    ws.sync()
    commit(root)
    write(root, {"memory/mint.md": "# Mint\n\nWater it.\n"})
    ws.sync()
    git(root, "stash", "-u")
    ws.add("fact", "My locker is number 12")
    assert "Pop or drop" in ws.sync(check=True).warnings[0]
    git(root, "stash", "pop")
    git(root, "stash", "-u")
    edit(root, "memory/bees.md", "# Bees", "---\nprivate: true\n---\n# Bees")
    ws.add("fact", "The van is blue")
    assert "Bees" not in read(root)


def test_the_summary_of_an_ignored_note_is_not_published_under_its_heading(adopt, root):
    git(root, "init", "-q")
    days = {f"memory/2026-03-0{n}.md": f"# Clinic {n}\n\n## Health\n\nThe oncologist starts in May.\n" for n in (1, 2)}
    ws = adopt({**days, ".gitignore": "memory/2026*\n", "memidx.toml": "summary_in_index = true\n"})
    ws.set_topic("Health", "The oncologist starts in May.")
    ws.sync()
    assert "oncologist" not in read(root)
