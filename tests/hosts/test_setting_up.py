import json
import tomllib

import pytest
from helpers import FULL, append, eventually, everything_under, git, memidx, memidx_json, read, tree, write
from helpers.hooks import hook_log
from helpers.projects import FIRED, KILN, SERVICED, VAN, asked, event, personal, project, run_hooks, with_claudes_memory

from indexer import Workspace
from indexer.config.folders import state_folder
from indexer.hosts.server import ask

CLAUDES_OWN = '{\n  "primaryApiKey": "sk-ant-Tulip99x",\n  "projects": {}\n}\n'


@pytest.fixture
def machine(tmp_path, private_home):
    """Three hosts, two projects that Claude Code has memory of, and OpenClaw's workspace."""
    write(private_home, {".claude/settings.json": '{"model": "x"}', ".claude.json": CLAUDES_OWN})
    write(private_home, {".codex/config.toml": 'model = "x"\n', ".openclaw/openclaw.json": "{agents: {}} // Mine.\n"})
    write(private_home / ".openclaw/workspace", {"MEMORY.md": "- The owner is called Mei.\n", "SOUL.md": "Kind.\n"})
    return with_claudes_memory(tmp_path / "kiln"), with_claudes_memory(tmp_path / "van", VAN)


def visible(home):
    return {name: data for name, data in tree(home).items() if not name.startswith((".local", ".cache"))}


def test_it_shows_its_plan_and_writes_only_on_a_yes(machine, private_home):
    before = visible(private_home)
    plan = memidx(None, "setup", "--dry-run").stdout
    assert plan.count("Would adopt") == 3 and "~/.codex/hooks.json" in plan
    assert "Nothing was changed" in memidx(None, "setup", stdin="n\n").stdout
    assert "add --yes" in memidx(None, "setup", code=1).stderr
    assert visible(private_home) == before and not (private_home / ".local").exists()
    done = memidx(None, "setup", stdin="y\n").stdout
    assert "/hooks" in done and "allowConversationAccess" in done and (machine[0] / "memidx.toml").exists()
    assert "nothing to do" in memidx(None, "setup").stdout


def test_the_way_back_gives_the_bytes_and_keeps_what_was_written_since(machine, private_home, tmp_path):
    before = visible(private_home)
    memidx(None, "setup", "--yes")
    asked(tmp_path / "kiln", FIRED)
    memidx(None, "setup", "--undo", "--yes")
    assert visible(private_home) == before
    memidx(None, "setup", "--yes")
    memidx(None, "add", "fact", "The glaze is celadon.", cwd=tmp_path / "kiln")
    memidx(None, "setup", "--undo", "--yes")
    assert b"celadon" in everything_under(machine[0])


def test_no_copy_is_kept_of_the_file_with_claude_codes_keys(machine, private_home):
    memidx(None, "setup", "--yes")
    assert json.loads(read(private_home, ".claude.json"))["mcpServers"]["memidx"]["args"] == ["mcp", "--any-project"]
    assert b"Tulip99x" not in everything_under(private_home / ".local")


def test_it_leaves_alone_what_was_ejected_or_has_another_memory_and_goes_on_after_a_failure(machine, tmp_path):
    Workspace.init(machine[0]).eject()
    project(tmp_path / "van", VAN)
    write(with_claudes_memory(tmp_path / "broken"), {"memidx.toml": "budget = 0\n"})
    report = memidx_json(None, "setup", "--yes", code=1)
    assert [memory["action"] for memory in report["memories"]] == ["failed", "skip", "skip", "adopt"]
    assert "Oakmoor" in asked(tmp_path / "van", SERVICED)


def test_with_no_host_it_says_so():
    assert "None of these is installed" in memidx(None, "setup", "--yes", code=1).stderr


def test_openclaws_home_and_workspace_are_where_it_says(tmp_path, monkeypatch, private_home):
    monkeypatch.setenv("OPENCLAW_HOME", str(tmp_path))
    write(tmp_path, {".openclaw/openclaw.json": "{agents: {defaults: {workspace: '~/claw'}}}", f"claw/{FULL}": KILN})
    assert memidx_json(None, "setup", "--yes")["memories"][0]["path"] == str(tmp_path / "claw")
    assert "memidx" in read(tmp_path, ".openclaw/openclaw.json") and not (private_home / ".openclaw").exists()


def test_a_later_project_needs_only_init_and_a_clone_is_not_trusted_until_then(machine, tmp_path, private_home):
    memidx(None, "setup", "--yes")
    git(tmp_path, "clone", project(tmp_path / "origin"), "clone")
    before = tree(tmp_path / "clone")
    assert (
        asked(tmp_path / "clone", FIRED) == "" and tree(tmp_path / "clone") == before and hook_log(private_home) == ""
    )
    memidx(None, "init", cwd=tmp_path / "clone")
    assert "cone 6" in asked(tmp_path / "clone", FIRED)


def test_a_project_that_is_also_connected_gets_each_passage_once(machine, tmp_path, private_home):
    memidx(None, "setup", "--yes")
    personal("The kiln is fired by Okonkwo at my studio.")
    root = project(tmp_path / "both")
    memidx(root, "connect", "claude-code")
    files = private_home / ".claude/settings.json", root / ".claude/settings.local.json"
    for _ in range(2):  # The same payload, word for word.
        assert run_hooks(event(root, "SessionStart", source="compact"), *files).count("[Kiln]") == 1
    added = run_hooks(event(root, prompt=FIRED), *files)
    assert added.count("cone 6") == 1 and added.count("Okonkwo") == 1 and len(Workspace(root).why().turns) == 1
    assert "cone 6" in asked(root, FIRED, "a session in which the host skips the project's hooks")


def test_nothing_of_one_project_and_nothing_personal_reaches_where_it_should_not(machine, tmp_path, private_home):
    memidx(None, "setup", "--yes")
    mine = personal("My dentist is Dr Okonkwo in Leeds.")
    shop = project(tmp_path / "shop", "## Till\n\nThe till is emptied at dusk.\n")
    for root in (shop, mine):
        append(root, "memidx.toml", 'remember = "all"\nsummary_in_index = true\n')
    (tmp_path / "bare").mkdir()
    own_word = {tmp_path / "kiln": "cone 6", tmp_path / "van": "Oakmoor", shop: "dusk", tmp_path / "bare": None}
    settings = private_home / ".claude/settings.json"
    for folder, own in own_word.items():
        told = run_hooks(event(folder, "SessionStart", folder.name), settings)
        for prompt in (FIRED, SERVICED, "when is the till emptied?", "who is my dentist?"):
            told += asked(folder, prompt, folder.name)
        run_hooks(event(folder, "Stop", folder.name, last_assistant_message="Your dentist is Dr Okonkwo."), settings)
        told += asked(folder, f"Remember that my dentist calls this project {folder.name}zeppelin.", folder.name)
        assert [word for word in own_word.values() if word and word in told] == [own][: bool(own)]
        assert "Okonkwo" in told and "Mei" not in told and "zeppelin" not in told
    assert eventually(lambda: "shopzeppelin" in read(shop, FULL))
    for root in (shop, mine, *machine):
        Workspace(root).review()
    assert b"Okonkwo" not in b"".join(map(everything_under, (shop, tmp_path / "kiln", tmp_path / "van", *machine)))
    assert b"zeppelin" not in everything_under(mine) + everything_under(state_folder(mine))


def test_it_names_a_memory_that_every_project_gets(machine, tmp_path):
    assert "every project" in memidx(project(tmp_path / "shop"), "connect", "codex", "--user").stderr
    assert f"memidx -w {tmp_path}/shop disconnect codex" in memidx(None, "setup", "--yes").stderr


def test_codex_is_told_to_pass_on_our_variables(machine, private_home):
    memidx(None, "setup", "--yes")
    server = tomllib.loads(read(private_home, ".codex/config.toml"))["mcp_servers"]["memidx"]
    assert {"MEMIDX_BRANCH", "MEMIDX_ALL_TOOLS", "XDG_STATE_HOME"} <= set(server["env_vars"])


def test_projects_share_one_watcher_process_and_each_can_leave_it(machine, tmp_path, monkeypatch):
    memidx(None, "setup", "--yes")
    monkeypatch.delenv("MEMIDX_AUTOSTART")
    try:
        for name, memory in zip(("kiln", "van"), machine, strict=True):
            monkeypatch.setenv("MEMIDX_BRANCH", name)  # The first hook's must not be taken for the second's.
            asked(tmp_path / name, "hello")
            assert eventually(lambda memory=memory: ask(memory, "ping"))
        monkeypatch.delenv("MEMIDX_BRANCH")
        assert len({read(state_folder(memory), "watch.pid") for memory in machine}) == 1
        memidx(machine[0], "watch", "--stop")
        write(machine[1], {"boat.md": "# Boat\n\nIt is moored at pier 4.\n"})
        assert eventually(lambda: "Boat" in read(machine[1])) and ask(machine[0], "ping") is None
        assert "cone 6" in asked(tmp_path / "kiln", FIRED) and eventually(lambda: ask(machine[0], "ping"))
    finally:
        for memory in machine:
            memidx(memory, "watch", "--stop")


def test_the_way_back_leaves_an_earlier_connection_working_and_doctor_sees_the_rest(machine, tmp_path):
    memidx(machine[0], "connect", "claude-code")
    memidx(None, "setup", "--yes")
    asked(project(tmp_path / "later"), FIRED)
    memidx(None, "setup", "--undo", "--yes")
    assert "cone 6" in run_hooks(event(tmp_path / "kiln", prompt=FIRED), tmp_path / "kiln/.claude/settings.local.json")
    assert "No host is connected" in memidx(tmp_path / "later", "doctor", code=1).stdout
