"""Which memory a folder has, for commands and hooks alike."""

import json
import shutil

import pytest
from helpers import FULL, commit, git, hook, memidx, memidx_json, read, run_hook, write
from helpers.projects import FIRED, KILN, VAN, event, project, with_claudes_memory

from indexer import Workspace, places
from indexer.notes.claude_folders import project_of_folder
from indexer.resolving import adopted_memory


def assert_both_find(folder, root):
    assert Workspace.find(folder).path == root and adopted_memory(str(folder)) == str(root)


@pytest.mark.parametrize("where", ["repository", "claude", "elsewhere"])
def test_a_project_its_subfolders_and_its_worktrees_have_one_memory(tmp_path, where):
    app = tmp_path / "app"
    if where == "repository":
        root = project(app)
    else:
        root = with_claudes_memory(app)
        if where == "elsewhere":
            root = root.rename(tmp_path / "notes")
        Workspace.init(root)
    if where == "elsewhere":
        memidx(root, "connect", "codex", "--project", app)
    git(app, "worktree", "add", tmp_path / "feature")
    git(app, "worktree", "add", app / ".claude/worktrees/fix")
    for folder in (app, app / "a/b", tmp_path / "feature/a", app / ".claude/worktrees/fix"):
        folder.mkdir(parents=True, exist_ok=True)
        assert_both_find(folder, root)
    assert "cone 6" in hook("codex", stdin=event(tmp_path / "feature", prompt=FIRED))
    assert memidx_json(None, "init", cwd=tmp_path / "feature")["path"] == str(root)
    if where == "elsewhere":
        memidx(None, "disconnect", "codex", cwd=app)
        assert adopted_memory(str(app)) is None


def test_init_in_a_project_adopts_claude_codes_folder_and_makes_no_second_memory(tmp_path):
    memory = with_claudes_memory(tmp_path / "app")
    assert "cone 6" in memidx(None, "search", "kiln", cwd=tmp_path / "app/src").stdout
    assert adopted_memory(str(tmp_path / "app")) is None
    memidx(None, "init", cwd=tmp_path / "app")
    assert git(tmp_path / "app", "status", "--porcelain") == ""
    assert_both_find(tmp_path / "app", memory)


def test_a_worktree_that_was_adopted_by_itself_keeps_its_own_memory(tmp_path):
    git(project(tmp_path / "app"), "worktree", "add", tmp_path / "feature")
    Workspace.init(tmp_path / "feature")
    assert_both_find(tmp_path / "feature", tmp_path / "feature")


def test_sync_in_a_worktree_is_about_the_files_that_are_committed_there(tmp_path):
    git(project(tmp_path / "app"), "worktree", "add", tmp_path / "feature")
    write(tmp_path / "feature", {FULL: KILN + VAN})
    memidx(None, "sync", "--check", cwd=tmp_path / "feature", code=1)
    memidx(None, "sync", cwd=tmp_path / "feature")
    assert "Van" in read(tmp_path / "feature") and "Van" not in read(tmp_path / "app")


def test_a_folder_cannot_pass_itself_off_as_a_worktree(tmp_path):
    git(project(tmp_path / "app"), "worktree", "add", tmp_path / "feature")
    write(tmp_path / "first", {".git": read(tmp_path / "feature", ".git")})
    own = {"worktrees/x/gitdir": f"{tmp_path}/second/.git", "worktrees/x/commondir": f"{tmp_path}/app/.git"}
    write(tmp_path / "second", {".git": "gitdir: worktrees/x", **own})
    assert adopted_memory(str(tmp_path / "first")) is None and adopted_memory(str(tmp_path / "second")) is None


def test_a_repository_inside_a_project_is_another_project_but_a_submodule_is_not(tmp_path):
    app = project(tmp_path / "app")
    write(app / "clones/other", {"README.md": "Theirs.\n"})
    commit(app / "clones/other")
    git(app, "-c", "protocol.file.allow=always", "submodule", "add", app / "clones/other", "vendored")
    assert adopted_memory(str(app / "clones/other")) is None and adopted_memory(str(app / "vendored")) == str(app)
    assert Workspace.find(app / "clones/other").path == app  # A command is asked for, and finds it as it always has.


def test_what_was_said_in_the_home_folder_is_not_recalled_below_it(private_home):
    memory = Workspace.init(places.claude_memory_of(str(private_home))).path
    (private_home / "Downloads").mkdir()
    assert adopted_memory(str(private_home)) == str(memory) and adopted_memory(str(private_home / "Downloads")) is None


def test_claude_code_keeps_its_projects_memory_when_the_agent_changes_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project(tmp_path / "van", VAN)))
    assert run_hook("claude-code", stdin=event(project(tmp_path / "kiln"), prompt=FIRED)) == {}


def test_a_transcript_in_another_projects_folder_leads_to_no_unadopted_memory(tmp_path):
    memory = with_claudes_memory(tmp_path / "app")
    record = event(tmp_path, prompt=FIRED, transcript_path=str(memory.with_name("1.jsonl")))
    assert run_hook("claude-code", stdin=record) == {}


@pytest.mark.parametrize(
    ("path", "slug"),
    [
        ("/srv/my_app.v2", "-srv-my-app-v2"),
        ("/\u00e9中😀x", "-----x"),
        ("C:\\Users\\me", "C--Users-me"),
        # As Claude Code 2.1.358 named it.
        (f"/tmp/probe/tmpxs1o_51b/{'l' * 120}/{'m' * 120}中", f"-tmp-probe-tmpxs1o-51b-{'l' * 120}-{'m' * 56}-a79i58"),
    ],
    ids=range(4),
)
def test_claude_codes_name_for_a_project(path, slug):
    assert places.claude_slug(path) == slug


@pytest.mark.parametrize("name", ["a-b/c.d", "筆記/😀", f"{'l' * 120}/{'m' * 120}"], ids=range(3))
def test_a_project_is_found_from_its_memory_folder(tmp_path, name):
    (tmp_path / "a/b").mkdir(parents=True)
    memory = with_claudes_memory(tmp_path / name)
    assert project_of_folder(memory) == tmp_path / name
    shutil.rmtree(tmp_path / name)
    assert project_of_folder(memory) is None


def test_projects_whose_names_claude_code_cannot_tell_apart_have_their_own_memories(tmp_path):
    memory = with_claudes_memory(tmp_path / "博客")
    write(memory.parent, {"1.jsonl": json.dumps({"cwd": str(tmp_path / "博客")})})
    write(tmp_path / "合同", {"README.md": "\n"})
    commit(tmp_path / "合同")
    assert memidx_json(None, "init", "--dry-run", cwd=tmp_path / "合同")["path"] == str(tmp_path / "合同")
    memidx(None, "setup", "--yes")
    record = event(tmp_path / "合同", prompt=FIRED, transcript_path=str(memory.with_name("2.jsonl")))
    assert run_hook("claude-code", stdin=record) == {} and adopted_memory(str(tmp_path / "博客")) == str(memory)
    assert "memidx init" in memidx(None, "add", "fact", "The fee is high.", cwd=tmp_path / "合同", code=1).stderr
    assert memidx_json(None, "init", cwd=tmp_path / "合同")["path"] == str(tmp_path / "合同")


def test_outside_git_claude_codes_memory_reaches_no_folder_below_unasked(tmp_path):
    (tmp_path / "code/client").mkdir(parents=True)
    memory = Workspace.init(places.claude_memory_of(str(tmp_path / "code"))).path
    assert adopted_memory(str(tmp_path / "code/client")) is None
    assert f"so {memory} is used" in memidx(None, "status", cwd=tmp_path / "code/client").stderr
    assert "a project of its own" in memidx(None, "doctor", cwd=tmp_path / "code/client", code=1).stdout
    assert memidx_json(None, "init", cwd=tmp_path / "code/client")["path"] == str(tmp_path / "code/client")


def test_init_in_a_subfolder_makes_no_second_memory_and_one_that_hides_another_says_so(tmp_path):
    memory = Workspace.init(with_claudes_memory(tmp_path / "app")).path
    assert memidx_json(None, "init", cwd=tmp_path / "app/src")["path"] == str(memory)
    assert str(memory) in memidx(tmp_path / "app", "init").stderr
    assert str(memory) in memidx(tmp_path / "app", "doctor", code=1).stdout


@pytest.mark.parametrize("bare", ["shop/.git", "shop/.bare"])
def test_the_worktrees_of_a_bare_repository_share_the_memory_of_one(tmp_path, bare):
    git(tmp_path, "clone", "--bare", project(tmp_path / "origin"), bare)
    for name in ("main", "feature"):
        git(tmp_path / bare, "worktree", "add", tmp_path / "shop" / name)
    for name in ("main", "feature"):
        assert memidx_json(None, "init", cwd=tmp_path / "shop" / name)["path"] == str(tmp_path / "shop/main")
        assert_both_find(tmp_path / "shop" / name, tmp_path / "shop/main")
