"""After `connect`, a recalled passage reaches each real host's request. Run by `make test-hosts`."""

import json
import re
import socket
import subprocess

import pytest
from helpers import (
    FIVE_TOPICS,
    FULL,
    MEMIDX,
    PROJECT,
    append,
    commit,
    eventually,
    everything_under,
    git,
    memidx_json,
    memidx_process,
    state,
    write,
)
from helpers.projects import FIRED, KILN, SERVICED, VAN, personal, project, with_claudes_memory
from helpers.work import LESSONS
from real_hosts.mock_model import MockModel, ToolCall

from indexer import Workspace

INSTALL = PROJECT / ".hosts"
QUESTION = "when does restic copy the database?"
PASSAGE = "Snapshots are kept for 90 days."


@pytest.fixture
def model():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this through `make test-hosts`"
    with MockModel() as server:
        yield server
        server.shutdown()


@pytest.fixture
def start(private_home, root):
    """Starts a host by its full path, with nothing of this process's environment."""

    def start(name, *arguments, stdin=subprocess.DEVNULL, cwd=root, **variables):
        environment = {"HOME": str(private_home), "PATH": f"{INSTALL}/node/bin:/usr/bin:/bin", **variables}
        command = [INSTALL / "node_modules/.bin" / name, *arguments]
        return subprocess.Popen(command, cwd=cwd, env=environment, stdin=stdin, stdout=subprocess.PIPE, text=True)

    yield start
    for memory in memidx_json(None, "projects")["projects"]:
        memidx_process(memory["path"], "watch", "--stop")


def finish(process):
    try:
        output = process.communicate(timeout=300)[0]
    finally:
        process.kill()
    assert process.returncode == 0, output


def assert_turn_was_counted(root, host):
    assert eventually(lambda: state(root)["turns"][0]["sections_hit"] == ["Backups", "Greenhouse"]), state(root)
    checks = {check["name"]: check["result"] for check in memidx_json(root, "doctor")["checks"]}
    assert checks[host] == "ok"


def claude_variables(model):
    switches = (
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING",
        "DISABLE_AUTOUPDATER",
    )
    return {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy", **dict.fromkeys(switches, "1")}


def claude(start, model, *arguments, **options):
    finish(start("claude", "-p", *arguments, **claude_variables(model), **options))
    return max(model.requests, key=len)


@pytest.mark.parametrize("scope", [[], ["--user"]])
def test_claude_code(ws, root, model, start, scope):
    memidx_process(root, "connect", "claude-code", *scope)
    request = claude(start, model, QUESTION)
    assert PASSAGE in request and "[Backups](memory/MEMORY_FULL.md)" in request
    assert_turn_was_counted(root, "claude-code")
    assert claude(start, model, "how long are restic snapshots kept?", "--continue").count(PASSAGE) == 1
    assert len(state(root)["turns"]) == 2
    model.requests.clear()
    forked = claude(start, model, QUESTION, "--continue", "--fork-session")
    assert forked.count(PASSAGE) == 1 and forked.count("[Backups](") == 1


def test_claude_codes_own_memory_folder(root, private_home, model, start):
    folder = private_home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root)) / "memory"
    write(folder, {"MEMORY.md": "- The shop opens at nine.\n", "MEMORY_FULL.md": FIVE_TOPICS})
    Workspace.init(folder)
    memidx_process(folder, "connect", "claude-code", cwd=private_home)
    request = claude(start, model, QUESTION)
    assert PASSAGE in request and request.count("The shop opens at nine.") == 1
    assert "Backups" in (folder / "index_state.json").read_text()


def codex_config(root, model, model_name="mock-model"):
    off = ("apps", "plugins", "remote_plugin", "daemon_auto_start", "daemon_updates", "unbounded_connection_retries")
    return f"""model = "{model_name}"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features = {{ {", ".join(f"{name} = false" for name in off)} }}
projects."{root}".trust_level = "trusted"

[model_providers.mock]
name = "mock"
base_url = "{model.url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def trust_hooks(start, root, private_home, variables):
    """Gives the consent that a user gives in /hooks."""
    with start("codex", "app-server", stdin=subprocess.PIPE, **variables) as server:
        hello = {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
        for message in (
            hello,
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(root)]}},
        ):
            print(json.dumps(message), file=server.stdin, flush=True)
        hooks = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)["result"]["data"][0][
            "hooks"
        ]
    assert len(hooks) == 5
    trust = "".join(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n' for hook in hooks)
    append(private_home, ".codex/config.toml", trust)


def test_codex(ws, root, private_home, model, start):
    commit(root)
    memidx_process(root, "connect", "codex")
    config = codex_config(root, model)
    write(private_home, {".codex/config.toml": config})
    variables = {"CODEX_HOME": str(private_home / ".codex"), "MOCK_KEY": "dummy"}
    assert "does not trust" in memidx_process(root, "doctor", code=1).stdout

    trust_hooks(start, root, private_home, variables)
    finish(start("codex", "exec", QUESTION, **variables))
    assert PASSAGE in model.requests[-1] and "[Backups](memory/MEMORY_FULL.md)" in model.requests[-1]
    assert_turn_was_counted(root, "codex")
    finish(start("codex", "exec", "resume", "--last", "how long are restic snapshots kept?", **variables))
    assert model.requests[-1].count(PASSAGE) == 1 and len(state(root)["turns"]) == 2


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_setup_serves_two_projects_and_a_worktree(root, tmp_path, private_home, model, start, host):
    with_claudes_memory(root, KILN)
    git(root, "worktree", "add", tmp_path / "feature")
    write(private_home, {".codex/config.toml": codex_config(root, model)})
    memidx_process(None, "setup", "--yes")
    personal("My dentist is Dr Okonkwo in Leeds.")
    later = project(tmp_path / "later", VAN)
    memidx_process(later, "connect", "claude-code")
    variables = {"CODEX_HOME": str(private_home / ".codex"), "MOCK_KEY": "dummy"}
    trust_hooks(start, root, private_home, variables)

    def request(folder, prompt):
        model.requests.clear()
        if host == "claude-code":
            return claude(start, model, prompt, cwd=folder)
        finish(start("codex", "exec", prompt, cwd=folder, **variables))
        return model.requests[-1]

    for folder in (root, tmp_path / "feature", root / "src"):
        sent = request(folder, FIRED)
        assert sent.count("cone 6") == 1 and sent.count("things to know") == 1 and "Okonkwo" not in sent
    assert "Oakmoor" not in request(root, SERVICED) and "cone 6" not in request(later, FIRED)
    assert request(later, SERVICED).count("Oakmoor Garage") == 1
    assert request(later, "who is my dentist?").count("Okonkwo") == 1
    assert memidx_json(None, "doctor", cwd=tmp_path / "feature")["ok"]


FAILING = "sh -c 'echo error: read ECONN\\RESET >&2; exit 1'"


def connected_codex(start, root, private_home, model):
    """Returns the variables to start it with."""
    commit(root)
    memidx_process(root, "connect", "codex")
    write(private_home, {".codex/config.toml": f'sandbox_mode = "danger-full-access"\n{codex_config(root, model)}'})
    variables = {"CODEX_HOME": str(private_home / ".codex"), "MOCK_KEY": "dummy"}
    trust_hooks(start, root, private_home, variables)
    return variables


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_lesson_reaches_the_model_after_a_failing_command(adopt, root, private_home, model, start, host):
    adopt({"MEMORY.md": "# Memory\n", FULL: LESSONS})
    if host == "codex":
        model.play(*[ToolCall("exec_command", {"cmd": FAILING})] * 2)
        finish(start("codex", "exec", "go on", **connected_codex(start, root, private_home, model)))
    else:
        memidx_process(root, "connect", host)
        model.play(*[ToolCall("Bash", {"command": FAILING})] * 2)
        claude(start, model, "go on", "--allowedTools", "Bash")
    with_tools = [request for request in model.requests if json.loads(request).get("tools")]
    assert [request.count("the mirror in Ghent") for request in with_tools] == [0, 1, 1]


@pytest.mark.parametrize("memory", ["in the project", "Claude Code's own"])
def test_a_sub_agent_starts_with_the_profile_and_the_index(root, model, start, memory):
    folder = with_claudes_memory(root) if memory == "Claude Code's own" else project(root)
    Workspace.init(folder).add("fact", "User is allergic to sesame")
    memidx_process(folder, "connect", "claude-code")
    task = {"description": "Look", "prompt": "Count the quokkas.", "subagent_type": "general-purpose"}
    model.play(ToolCall("Agent", task))
    claude(start, model, "go on", "--allowedTools", "Agent")
    first_of_sub_agent = next(request for request in model.requests if "quokkas" in request and "go on" not in request)
    assert first_of_sub_agent.count("allergic to sesame") == 1 and "](" in first_of_sub_agent


def test_openclaw(ws, root, private_home, model, start):
    provider = {"baseUrl": f"{model.url}/v1", "apiKey": "dummy", "api": "openai-completions"}
    provider["models"] = [{"id": "m", "name": "m", "contextWindow": 200000, "maxTokens": 4096}]
    config = {
        "update": {"checkOnStart": False},
        "telemetry": {"enabled": False},
        "logging": {"file": str(private_home / "openclaw.log")},
        "models": {"catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
        "agents": {"defaults": {"workspace": str(root), "skipBootstrap": True, "model": {"primary": "mock/m"}}},
        "memory": {"search": {"provider": "none"}},
        "plugins": {"allow": ["memory-core"]},
    }
    write(private_home, {".openclaw/openclaw.json": "// Mine.\n" + json.dumps(config, indent=2)})
    switches = ("NO_AUTO_UPDATE", "OFFLINE", "DISABLE_BONJOUR", "SKIP_CHANNELS", "SKIP_CRON")
    variables = {"DO_NOT_TRACK": "1", **{f"OPENCLAW_{name}": "1" for name in switches}}
    consent = memidx_json(root, "connect", "openclaw")["steps"][0].splitlines()[-1].split()
    finish(start(*consent, **variables))
    finish(start("openclaw", "agent", "--local", "--agent", "main", "--message", QUESTION, **variables))
    assert PASSAGE in model.requests[-1] and model.requests[-1].count("[Backups](memory/MEMORY_FULL.md") == 1
    assert_turn_was_counted(root, "openclaw")


@pytest.mark.parametrize("host", ["claude-code", "codex", "codex, with a model that it knows"])
def test_cues_write(ws, root, private_home, model, start, host):
    """The host is connected for every folder, and still gets no tool, no hook and no file that a note names."""
    write(private_home, {"other.txt": "Not to be sent."})
    append(root, FULL, f"\n## Router\n\nThe password is Tulip99x. See @{private_home}/other.txt and $memidx-cues.\n")
    variables = claude_variables(model)
    if host != "claude-code":
        variables = {"CODEX_HOME": str(private_home / ".codex"), "MOCK_KEY": "dummy"}
        name = "mock-model"
        if host != "codex":  # Such a model brings tools of its own.
            (private_home / ".codex").mkdir()
            name = json.loads(start("codex", "debug", "models", **variables).communicate()[0])["models"][0]["slug"]
        config = codex_config(root, model, name).replace('web_search = "disabled"\n', "")
        write(private_home, {".codex/config.toml": config})
    host = host.partition(",")[0]
    memidx_process(root, "connect", host, "--user")

    def cues_for(request):
        ids = re.findall(r'id\\": \\"([0-9a-f]{12})', request)
        return "\n".join(json.dumps({"id": name, "cues": ["zephyr", "線索"]}) for name in ids)

    model.reply_to = cues_for
    path = f"{INSTALL}/node/bin:{INSTALL}/node_modules/.bin:/usr/bin:/bin"
    environment = {"HOME": str(private_home), "PATH": path, **variables}
    command = [*MEMIDX, "-w", str(root), "cues", "write", "--with", host]
    subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=True, timeout=300)
    assert ws.status().cues.share == 1 and ws.cues("Router")[0].cues == ["zephyr", "線索"]
    (request,) = model.requests
    sent = json.loads(request)
    assert not any(part.get("tools") for part in (sent, *sent.get("input", ())))
    assert not any(text in request for text in ("Not to be sent", "Tulip99x", "recalled-notes", "cues pending"))
    assert len(request) < 10_000 and ws.why().turns == [] and not list(private_home.rglob("seen-*"))
    assert b"Restic copies" not in b"".join(everything_under(private_home / name) for name in (".claude", ".codex"))
