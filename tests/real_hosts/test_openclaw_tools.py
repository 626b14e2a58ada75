"""The plugin's tools and `replay`, with a real OpenClaw gateway. Run by `make test-hosts`."""

import json
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import ThreadingHTTPServer
from queue import Empty, Queue
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from helpers import BACKUPS, FULL, OLLAMA, eventually, memidx_json, read, write
from real_hosts.mock_model import REPLY, Handler, ToolCall
from real_hosts.test_real_hosts import INSTALL, PASSAGE, model, start  # noqa: F401 (fixtures)

from indexer import Workspace

READING = {"memidx_search", "memidx_show"}
TOOLS = {*READING, "memidx_add", "memidx_correct"}
MAIN, GROUP = "agent:main:main", "agent:main:telegram:group:42"
DATABASE = ".openclaw/agents/main/agent/openclaw-agent.sqlite"
_SWITCHES = ("NO_AUTO_UPDATE", "OFFLINE", "DISABLE_BONJOUR", "SKIP_CRON")


class BotApi(Handler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        method, result = self.path.rpartition("/")[2].partition("?")[0], True
        if method == "getMe":
            result = {"id": 1, "is_bot": True, "first_name": "Bot", "username": "mock_bot"}
        elif method == "getUpdates":
            result = []
            with suppress(Empty):
                result.append(self.server.updates.get(timeout=1))
        elif method == "sendMessage":
            self.server.replies.put(body)
            result = {"message_id": time.time_ns() % 10**9, "chat": {"id": json.loads(body)["chat_id"]}}
        with suppress(ConnectionError):  # The gateway hangs up on its last poll.
            self.answer("application/json", json.dumps({"ok": True, "result": result}))

    do_GET = do_POST


class MockTelegram(ThreadingHTTPServer):
    """As much of Telegram's Bot API as a chat needs, on loopback."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), BotApi)
        self.url, self.updates, self.replies, self.count = f"http://127.0.0.1:{self.server_port}", Queue(), Queue(), 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def say(self, chat, sender, text):
        """Returns the bot's reply. A group has a negative id."""
        self.count += 1
        message = {"message_id": self.count, "date": int(time.time()), "text": text}
        message["chat"] = {"id": chat, "type": "group" if chat < 0 else "private"}
        message["from"] = {"id": sender, "is_bot": False, "first_name": "Ana"}
        self.updates.put({"update_id": self.count, "message": message})
        return self.replies.get(timeout=120)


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
            "plugins": {"allow": ["memory-core", "telegram"], "entries": consent},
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
        headers = {"Authorization": "Bearer dummy", "Content-Type": "application/json"}
        headers.update({"x-openclaw-session-key": session, "x-openclaw-message-channel": channel})
        body = json.dumps({"model": "openclaw/main", "messages": [{"role": "user", "content": text}]}).encode()
        request = Request(f"http://127.0.0.1:{self.port}/v1/chat/completions", body, headers)
        return self.turn(lambda: build_opener(ProxyHandler({})).open(request, timeout=300).read().decode(), calls)

    def turn(self, send, calls):
        """Have a turn in which the model makes these calls. Returns our tools that it was offered, and the results."""
        self.model.requests.clear()
        self.model.play(*calls)
        assert REPLY in send()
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
        assert offered == READING and PASSAGE in found and "Fernhill" not in read(root, FULL)

        database = private_home / DATABASE
        assert memidx_json(root, "replay", database) == {"turns": 0, "with_hits": 0, "already_counted": 2}
        write(tmp_path / "other", {FULL: read(root, FULL)})
        other = Workspace.init(tmp_path / "other")
        assert (other.replay(database).turns, other.warnings) == (2, [])
        assert gateway.say(MAIN, "and the task board?")[0] == TOOLS
    assert other.replay(database).turns == 1


def test_lessons_come_with_a_tools_result_in_private_sessions_only(ws, root, gateway):
    ws.add("procedure", "Never edit kiln_profile.yaml by hand, as the controller overwrites it.")
    ws.add("procedure", "If the build fails with GLAZE_LOCK_HELD, delete the stale lock file.")
    write(root, {"kiln_profile.yaml": "cone: 6\n", "build.sh": "echo 'error: GLAZE_LOCK_HELD'; exit 1"})
    calls = ToolCall("read", {"path": "kiln_profile.yaml"}), ToolCall("exec", {"command": "sh build.sh"})
    gateway.connect()
    with gateway.running():
        for session in (GROUP, MAIN):
            opened, built = gateway.say(session, BACKUPS, *calls)[1]
            assert "cone: 6" in opened and "error: GLAZE" in built
            assert ("by hand" in opened) == ("stale lock" in built) == (session == MAIN)


def test_telegram_with_its_rooms_routed_into_the_main_session(root, private_home, tmp_path, gateway):
    """The session is the same for all three, so only the channel's own fields tell them apart."""
    calls = call("memidx_search", query="restic"), call("memidx_add", content="The bank is Fernhill.")
    with MockTelegram() as telegram:
        channel = {"botToken": "1:dummy", "apiRoot": telegram.url, "dmPolicy": "allowlist", "allowFrom": ["111", "999"]}
        channel.update(groupPolicy="open", groups={"*": {"requireMention": False}}, streaming={"mode": "off"})
        owners = {"ownerAllowFrom": ["telegram:111"]}
        gateway.connect(channels={"telegram": channel}, commands=owners, session={"groupScope": "main"})

        def say(chat, sender, text):
            return gateway.turn(lambda: telegram.say(chat, sender, text), calls)

        with gateway.running():
            assert say(-42, 111, OLLAMA)[0] == set() and PASSAGE not in "".join(gateway.model.requests)
            offered, (found, _) = say(999, 999, "which irrigation valve sticks?")
            assert offered == READING and PASSAGE in found and "Fernhill" not in read(root, FULL)
            assert say(111, 111, BACKUPS)[0] == TOOLS and "Fernhill" in read(root, FULL)
        telegram.shutdown()
    assert memidx_json(root, "replay", private_home / DATABASE) == {"turns": 0, "with_hits": 0, "already_counted": 2}


@pytest.mark.parametrize("is_allowed", [False, True])
def test_connect_says_what_a_narrow_tool_profile_needs(gateway, is_allowed):
    steps = gateway.connect(tools={"profile": "coding", "alsoAllow": ["memidx"] if is_allowed else []})
    assert ('add "memidx" to tools.alsoAllow' in steps[0]) != is_allowed
    with gateway.running():
        assert gateway.say(MAIN, BACKUPS)[0] == (TOOLS if is_allowed else set())
