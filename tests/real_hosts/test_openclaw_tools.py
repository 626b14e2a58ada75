"""The plugin's tools and `replay`, with a real OpenClaw gateway. Run by `make test-hosts`."""

import json
import re
import socket
import subprocess
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from helpers import BACKUPS, FULL, eventually, memidx_json, read, write
from real_hosts.mock_model import REPLY, ToolCall
from real_hosts.test_real_hosts import INSTALL, PASSAGE, model, start  # noqa: F401 (fixtures)

from indexer import Workspace

TOOLS = {"memidx_search", "memidx_show", "memidx_add", "memidx_correct"}
MAIN, GROUP = "agent:main:main", "agent:main:telegram:group:42"
DATABASE = ".openclaw/agents/main/agent/openclaw-agent.sqlite"
_SWITCHES = ("NO_AUTO_UPDATE", "OFFLINE", "DISABLE_BONJOUR", "SKIP_CHANNELS", "SKIP_CRON")


class Gateway:
    def __init__(self, root, home, mock):
        self.root, self.home, self.model = root, home, mock
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def connect(self, **settings):
        """Write OpenClaw's settings and connect to it. Returns the steps that are left."""
        provider = {"baseUrl": f"{self.model.url}/v1", "apiKey": "dummy", "api": "openai-completions"}
        provider["models"] = [{"id": "m", "name": "m", "contextWindow": 200000, "maxTokens": 4096}]
        agent = {"workspace": str(self.root), "skipBootstrap": True, "model": {"primary": "mock/m"}}
        gateway = {"mode": "local", "port": self.port, "auth": {"mode": "token", "token": "dummy"}}
        consent = {"memidx": {"hooks": {"allowConversationAccess": True}}}
        config = {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "logging": {"file": str(self.home / "openclaw.log")},
            "gateway": {**gateway, "http": {"endpoints": {"chatCompletions": {"enabled": True}}}},
            "models": {"catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
            "agents": {"defaults": {**agent, "heartbeat": {"every": "0m"}}},
            "memory": {"search": {"provider": "none"}},
            "plugins": {"allow": ["memory-core"], "entries": consent},
        }
        write(self.home, {".openclaw/openclaw.json": json.dumps({**config, **settings})})
        return memidx_json(self.root, "connect", "openclaw")["steps"]

    @contextmanager
    def running(self):
        environment = {"HOME": str(self.home), "PATH": f"{INSTALL}/node/bin:/usr/bin:/bin", "DO_NOT_TRACK": "1"}
        environment.update({f"OPENCLAW_{name}": "1" for name in (*_SWITCHES, "NO_RESPAWN")})
        command, log = [INSTALL / "node_modules/.bin/openclaw", "gateway", "run"], self.home / "gateway.log"
        with open(log, "w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(command, cwd=self.home, env=environment, **streams)
        try:
            eventually(lambda: "[gateway] ready" in log.read_text() or process.poll() is not None, seconds=300)
            assert "[gateway] ready" in log.read_text() and process.poll() is None, log.read_text()
            yield
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()

    def say(self, session, text, *calls, channel="webchat"):
        """Have a turn in which the model makes these calls. Returns our tools that it was offered, and the results."""
        self.model.requests.clear()
        self.model.play(*calls)
        headers = {"Authorization": "Bearer dummy", "Content-Type": "application/json"}
        headers.update({"x-openclaw-session-key": session, "x-openclaw-message-channel": channel})
        body = json.dumps({"model": "openclaw/main", "messages": [{"role": "user", "content": text}]}).encode()
        request = Request(f"http://127.0.0.1:{self.port}/v1/chat/completions", body, headers)
        with build_opener(ProxyHandler({})).open(request, timeout=300) as response:
            assert REPLY in response.read().decode()
        sent = [request for request in map(json.loads, self.model.requests) if request.get("tools")][-1]
        offered = set(re.findall(r"memidx_[a-z]+", json.dumps([sent["messages"][0], sent["tools"]])))
        results = [message["content"] for message in sent["messages"] if message["role"] == "tool"]
        return offered, results[len(results) - len(calls) :]


@pytest.fixture
def gateway(ws, root, private_home, model, start):  # noqa: F811
    """`start` is there to stop the watcher afterwards."""
    return Gateway(root, private_home, model)


def call(tool, **arguments):
    """By default OpenClaw lists a plugin's tools in its prompt, and has them called through a tool of its own."""
    return ToolCall("tool_call", {"id": tool, "args": arguments})


def test_tools_in_private_sessions_only_and_replay_of_them(ws, root, private_home, tmp_path, gateway):
    assert len(gateway.connect()) == 1
    wrong = ws.add("fact", "The van is serviced at Oakmoor Garage.").id
    odd = "The kiln's label reads $(touch made) and `date`; 窯。"
    with gateway.running():
        offered, (found, shown, added, corrected, failed) = gateway.say(
            MAIN,
            BACKUPS,
            call("memidx_search", query="ollama qwen"),
            call("memidx_show", id_or_topic="Task board"),
            call("memidx_add", content=odd),
            call("memidx_correct", id=wrong, right="The van is serviced at Birch Motors."),
            call("memidx_show", id_or_topic="zzz"),
        )
        assert offered == TOOLS and "30 seconds" in found and "three columns" in shown and "zzz" in failed
        assert "Stored" in added and odd in read(root, FULL)
        assert "Struck out" in corrected and [one.content for one in ws.get("van serviced")] == [
            "The van is serviced at Birch Motors."
        ]

        offered, (found,) = gateway.say(GROUP, BACKUPS, call("memidx_search", query="restic"), channel="telegram")
        assert offered == set() and PASSAGE not in "".join(gateway.model.requests)

        offered, (found, added) = gateway.say(
            "agent:main:telegram:direct:999",
            "which irrigation valve sticks? " + "It matters to me. " * 400,  # OpenClaw compresses a long message.
            call("memidx_search", query="restic"),
            call("memidx_add", content="The bank is Fernhill."),
            channel="telegram",
        )
        assert offered == {"memidx_search", "memidx_show"} and PASSAGE in found and "Fernhill" not in read(root, FULL)

        database = private_home / DATABASE
        assert memidx_json(root, "replay", database) == {"turns": 0, "with_hits": 0, "already_counted": 2}
        write(tmp_path / "other", {FULL: read(root, FULL)})
        other = Workspace.init(tmp_path / "other")
        assert (other.replay(database).turns, other.warnings) == (2, [])
        assert gateway.say(MAIN, "and the task board?")[0] == TOOLS
    assert other.replay(database).turns == 1


@pytest.mark.parametrize("is_allowed", [False, True])
def test_connect_says_what_a_narrow_tool_profile_needs(gateway, is_allowed):
    steps = gateway.connect(tools={"profile": "coding", "alsoAllow": ["memidx"] if is_allowed else []})
    assert ('add "memidx" to tools.alsoAllow' in steps[0]) != is_allowed
    with gateway.running():
        assert gateway.say(MAIN, BACKUPS)[0] == (TOOLS if is_allowed else set())
