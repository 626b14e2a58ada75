"""Recall, replies, reads and `replay` through the real Gemini CLI and Hermes. Run by `make test-hosts`."""

import json
import subprocess

import pytest
from helpers import FIVE_TOPICS, FULL, commit, memidx_json, memidx_process, read, write
from helpers.work import LESSONS
from real_hosts.mock_model import ToolCall
from real_hosts.test_real_hosts import (  # noqa: F401 (two are fixtures)
    FAILING,
    INSTALL,
    PASSAGE,
    QUESTION,
    assert_turn_was_counted,
    finish,
    model,
    start,
)

AGAIN = "how long are restic snapshots kept?"


@pytest.fixture
def gemini(private_home, root, model, start):  # noqa: F811
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
        "model": {"name": "gemini-2.5-flash"},
    }
    write(private_home, {".gemini/settings.json": "// Mine.\n" + json.dumps(settings, indent=2)})
    write(private_home, {".gemini/trustedFolders.json": json.dumps({str(root): "TRUST_FOLDER"})})

    def gemini(*arguments):
        finish(start("gemini", "-p", *arguments, GOOGLE_GEMINI_BASE_URL=model.url, GEMINI_API_KEY="dummy"))
        return model.requests[-1]

    return gemini


@pytest.mark.parametrize("command", [["connect", "gemini"], ["setup", "--yes"]])
def test_gemini(ws, root, private_home, gemini, command):
    commit(root)
    memidx_process(root if command[0] == "connect" else None, *command)
    request = gemini(QUESTION, "--yolo")  # Otherwise it leaves out every tool that it would ask about.
    assert "mcp_memidx_search" in request and "memidx-cues" in request
    assert PASSAGE in request and "[Backups](memory/MEMORY_FULL.md)" in request and "&gt;" not in request
    assert_turn_was_counted(root, "gemini")
    resumed = gemini(AGAIN, "--resume", "latest")
    assert resumed.count(PASSAGE) == resumed.count(QUESTION) == resumed.count("[Backups](") == 1
    report = ws.replay(*private_home.glob(".gemini/tmp/*/chats/*.jsonl"))
    assert (report.turns, report.already_counted) == (0, 2)


def test_a_lesson_reaches_gemini_and_a_lost_install_blocks_no_prompt(adopt, root, model, gemini):  # noqa: F811
    adopt({"MEMORY.md": "# Memory\n", FULL: LESSONS})
    memidx_process(root, "connect", "gemini")
    model.play(*[ToolCall("run_shell_command", {"command": FAILING})] * 2)
    assert gemini("go on", "--yolo").count("the mirror in Ghent") == 1
    write(root, {".gemini/settings.json": read(root, ".gemini/settings.json").replace("memidx-hook", "gone")})
    assert "count the quokkas" in gemini("count the quokkas")


def test_gemini_loads_its_own_memory_and_gets_the_rest(root, private_home, gemini):
    gemini("hello")
    (mark,) = private_home.glob(".gemini/tmp/*/.project_root")
    write(mark.parent / "memory", {"MEMORY.md": "- The shop opens at nine.\n", "notes.md": FIVE_TOPICS})
    memidx_process(None, "setup", "--yes")
    request = gemini(QUESTION)
    assert PASSAGE in request and request.count("The shop opens at nine.") == 1


@pytest.fixture
def hermes(private_home, root, model, start):  # noqa: F811
    config = f"""# Mine.
model:
  provider: custom
  default: mock-model
  base_url: {model.url}/v1
  api_key: dummy
  context_length: 200000
security:
  tirith_enabled: false
"""
    write(private_home, {".hermes/config.yaml": config})

    def hermes(*arguments, python=False):
        command = (
            [INSTALL / "hermes/bin/python", "-c"] if python else [INSTALL / "hermes/bin/hermes", "chat", "-Q", "-q"]
        )
        environment = {"HOME": str(private_home), "PATH": "/usr/bin:/bin", "TELEGRAM_ALLOWED_USERS": "7"}
        model.requests.clear()
        finish(
            subprocess.Popen(
                [*command, *arguments], cwd=root, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
            )
        )
        return [request for request in model.requests if json.loads(request).get("tools")][-1]

    return hermes


def test_hermes(ws, root, private_home, model, hermes):  # noqa: F811
    memidx_process(root, "connect", "hermes")
    request = hermes(QUESTION)
    assert PASSAGE in request and "[Backups](memory/MEMORY_FULL.md)" in request
    assert_turn_was_counted(root, "hermes")
    model.play(ToolCall("memidx_add", {"content": "The quince tree is pruned in March"}))
    assert hermes(AGAIN, "--continue").count(PASSAGE) == 1 and "quince" in read(root, FULL)
    report = ws.replay(private_home / ".hermes/state.db")
    assert (report.turns, report.already_counted) == (0, 2)
    memidx_process(root, "disconnect", "hermes")
    assert "memidx" not in hermes(QUESTION) and not (private_home / ".hermes/plugins/memidx").exists()


def test_setup_serves_hermes_own_memory_and_no_group(private_home, model, hermes):  # noqa: F811
    memories = private_home / ".hermes/memories"
    write(memories, {"MEMORY.md": "The shop opens at nine.\n§\nThe till is counted at six.", "notes.md": FIVE_TOPICS})
    memidx_process(None, "setup", "--yes")
    request = hermes(QUESTION)
    assert PASSAGE in request and request.count("The shop opens at nine.") == 1
    assert memidx_json(memories, "doctor")["ok"]
    for chat_type, is_served in (("dm", True), ("group", False)):
        # This is how its gateway makes an agent for a chat.
        agent = f"AIAgent(base_url='{model.url}/v1', api_key='dummy', model='mock-model', quiet_mode=True, "
        agent += f"platform='telegram', chat_type='{chat_type}', user_id='7', chat_id='7')"
        request = hermes(f"from run_agent import AIAgent; {agent}.run_conversation({QUESTION!r})", python=True)
        assert (PASSAGE in request) == ("memidx_search" in request) == is_served
