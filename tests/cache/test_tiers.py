"""The tiers, with L2 in SQLite and in a real Redis server, and guarded tool calls."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import append, eventually, everything_under, memidx, read

from indexer import MemidxError, ToolError, Workspace
from indexer.config.folders import cache_folder


class Redis:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port, self.folder = probe.getsockname()[1], folder

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.folder, "--save", ""]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        assert eventually(self.listens)

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()

    def contents(self):
        import redis

        with redis.Redis("127.0.0.1", self.port) as client:
            return b"".join(key + client.get(key) for key in client.scan_iter())


class Sqlite:
    def __init__(self, root):
        self.path = cache_folder(root) / "results.db"

    def stop(self):
        self.path.unlink()
        self.path.mkdir()

    def start(self):
        self.path.rmdir()

    def contents(self):
        return self.path.read_bytes()


@pytest.fixture(params=["sqlite", "redis"])
def l2(request, ws, tmp_path, monkeypatch):
    if request.param == "sqlite":
        yield Sqlite(ws.path)
        return
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("REQUIRE_REDIS") else pytest.skip)("redis-server is not installed")
    server = Redis(tmp_path)
    server.start()
    monkeypatch.setenv("MEMIDX_REDIS_URL", f"redis://127.0.0.1:{server.port}/0")
    yield server
    server.stop()


def agent(root, results, namespace=None, **options):
    """A fresh process, as far as the tiers can tell. Its tool gives these results in turn, and raises the errors."""
    workspace, results = Workspace(root, namespace=namespace), iter(results)

    def quote(symbol="ACME", request_id=None, fields=None):
        if isinstance(result := next(results), Exception):
            raise result
        return result

    workspace.cache.register("quote", quote, **{"backoff": 0.001, "ignore": "request_id", **options})
    return workspace


def tier(workspace, session="default", **arguments):
    return workspace.cache.call("quote", arguments, session=session).tier


def test_each_tier_answers_in_its_turn_until_the_result_expires(l2, root, days_pass):
    first, second = agent(root, [{"price": 41}, {"price": 42}], kind="news"), agent(root, [], kind="news")
    assert [tier(first), tier(first), tier(first, "b"), tier(second, "c"), tier(second, "d")] == [
        "tool",
        "stm",
        "l1",
        "l2",
        "l1",
    ]
    first.stage("decision", "Hold the shares", cites=[first.cache.call("quote").id], topic="Shares")
    first.end_turn()
    assert first.cache.clear() == 1 and tier(first) == "ltm"
    assert first.cache.warm("quote") == 1 and (tier(first, "e"), tier(agent(root, []), "f")) == ("l1", "l2")
    days_pass(3.1)
    assert first.cache.call("quote").value == {"price": 42}
    stats = first.cache.stats()
    assert (stats.lookups, stats.outside_calls, stats.hit_rate) == (10, 2, 0.8) and stats.tiers["l2"] == {
        "hits": 2,
        "hit_rate": 0.4,
    }
    assert list(stats.latency_ms["all"]) == ["p50", "p95", "p99"] and stats.latency_ms.keys() == {
        "all",
        "tool",
        *stats.tiers,
    }


def test_keys_are_canonical_and_namespaces_are_apart(l2, root):
    ws = agent(root, range(1, 9))
    assert tier(ws, fields={"a": 1, "b": 2}) == "tool"
    assert tier(ws, fields={"b": 2, "a": 1}, symbol="ACME", request_id=7) == "stm"
    assert tier(ws, fields={"a": 2, "b": 1}) == tier(agent(root, [1], version="2"), fields={"a": 1, "b": 2}) == "tool"
    other = agent(root, [1], namespace="other")
    assert tier(other, fields={"a": 1, "b": 2}) == "tool" and other.cache.clear() == 1
    assert tier(agent(root, []), "b", fields={"a": 1, "b": 2}) == "l2"


def test_only_sound_results_are_shared_and_sensitive_fields_are_masked(l2, root, private_home):
    good = {"price": 41, "accessToken": "plainword", "owner": "Quillfeather", "note": "password: hunter22x"}
    ws = agent(
        root, [{"cost": 1}, "502 Bad Gateway", {"price": -1}, good], schema={"required": ["price"]}, sensitive=["owner"]
    )
    assert [bool(ws.cache.call("quote").problems) for _ in range(4)] == [True, True, True, False]
    assert ws.cache.call("quote").value == good and ws.cache.stats().rejections == {"sanity": 2, "schema": 1}
    shared = agent(root, []).cache.call("quote")
    assert (
        shared.masked
        and shared.value["price"] == 41
        and b'"price": 41' in l2.contents()
        and b"Gateway" not in l2.contents()
    )
    assert not any(
        word in l2.contents() + everything_under(private_home) for word in (b"plainword", b"Quill", b"hunter")
    )


def test_concurrent_threads_and_processes_make_one_call(l2, root, tmp_path):
    code = """
import sys, time, indexer
from concurrent.futures import ThreadPoolExecutor
cache = indexer.Workspace(sys.argv[1]).cache
cache.register("slow", lambda: [open(sys.argv[2], "a").write("x"), time.sleep(1)][0])
answers = ThreadPoolExecutor().map(lambda n: cache.call("slow", session=str(n)), range(3))
assert {answer.value for answer in answers} == {1}
"""
    callers = [subprocess.Popen([sys.executable, "-c", code, root, tmp_path / "calls"]) for _ in range(3)]
    assert [caller.wait() for caller in callers] == [0, 0, 0] and read(tmp_path, "calls") == "x"


def test_a_tier_that_dies_in_mid_run_is_skipped_and_used_again(l2, root):
    ws = agent(root, range(1, 999))
    tier(ws, symbol="before")
    l2.stop()
    during = ws.cache.call("quote", {"symbol": "during"})
    assert (
        during.value == 2 and "shared cache is skipped" in during.warnings[0] and tier(ws, "b", symbol="during") == "l1"
    )
    l2.start()
    symbols = (f"after{n}" for n in range(999))
    assert eventually(lambda: not ws.cache.call("quote", {"symbol": next(symbols)}).warnings)
    tier(ws, symbol="last")
    assert tier(agent(root, []), "c", symbol="last") == "l2"


def test_the_commands(l2, root):
    assert (
        "Cached"
        in memidx(
            root, "cache", "put", "quote", '{"b": 1, "a": 2}', "-", "--kind", "news", stdin='{"price": 41}'
        ).stdout
    )
    got = memidx(root, "cache", "get", "quote", '{"a": 2, "b": 1}', "--session", "b")
    assert got.stdout == '{"price": 41}\n' and got.stderr.startswith("l2, evidence ")
    assert "negative" in memidx(root, "cache", "put", "quote", "{}", '{"price": -1}', code=1).stdout
    assert "Rejections: sanity 1" in memidx(root, "cache", "stats").stdout
    assert memidx(root, "cache", "clear").stdout == "Cleared 1 result.\n"


def test_retries_then_a_breaker_then_a_trial(ws, root, days_pass):
    ws = agent(root, [OSError(), OSError(), 1, *[OSError("password: hunter22x")] * 5, 2])
    assert ws.cache.call("quote").value == 1
    for message in (r"OSError: password: \[secret\]$", "OSError", "left alone"):
        with pytest.raises(ToolError, match=message):
            ws.cache.call("quote", {"symbol": "B"})
    stats = ws.cache.stats()
    assert (stats.outside_calls, stats.failures, stats.retries, stats.breaker_trips) == (8, 7, 5, 1)
    days_pass(31 / 86400)
    answer = ws.cache.call("quote", {"symbol": "B"})
    assert answer.value == 2 and "failed too often" in ws.verify(answer.id)[0].reasons[0]


def test_a_call_that_overruns_or_is_blocked_goes_to_the_fallback(ws, root):
    release = threading.Event()
    ws.cache.register("spare", lambda page: f"spare {page}")

    @ws.cache.tool("main", timeout=0.05, retries=0, fallback="spare")
    def main(page):
        return release.wait()

    assert (main(1).value, main(page=1).tier, main(1).tool) == ("spare 1", "stm", "spare")
    release.set()
    append(root, "memidx.toml", 'blocked_sources = ["main"]\n')
    assert main(2).value == "spare 2" and ws.cache.stats().fallbacks == 2


def test_threads_share_a_failure(ws):
    calls = []
    ws.cache.register("broken", lambda: [calls.append(1), time.sleep(0.5), 1 / 0], retries=0)
    with ThreadPoolExecutor() as pool:
        errors = [future.exception() for future in [pool.submit(ws.cache.call, "broken") for _ in range(3)]]
    assert all(isinstance(error, ToolError) for error in errors) and len(calls) < 3


def test_only_json_and_local_schemas(ws):
    with pytest.raises(MemidxError, match="Only JSON"):
        ws.cache.put("tool", {}, {"when": object()})
    with pytest.raises(MemidxError, match="must be local"):
        ws.cache.put("tool", {}, 1, schema={"$ref": "urn:elsewhere"})


def test_a_registered_tool_revalidates_its_evidence(ws, root, days_pass):
    ws = agent(root, [{"price": 41}, {"price": 41}, {"price": 45}], kind="price")
    ws.verify(ws.cache.call("quote", {"symbol": "B"}).id)
    days_pass(1)
    assert Workspace(root).revalidate()[0].status == "skipped" and ws.revalidate()[0].status == "fresh"
    assert tier(ws, symbol="B") == "ltm"
    days_pass(55 / 86400)
    assert ws.revalidate()[0].status == "stale"
    missed = ws.cache.get("quote", {"symbol": "B"})
    assert (missed.tier, missed.tool, missed.value) == ("miss", None, None)


def test_withdrawn_evidence_is_not_served_or_stored_again(ws, root):
    ws = agent(root, ["old", "new", "newer", "newest"], kind="report")
    name = ws.cache.call("quote").id
    ws.cache.call("quote", session="b")
    ws.verify(name)
    assert ws.revalidate(name)[0].status == "stale" and ws.verify(name, session="b")[0].status == "needs revision"
    again = ws.cache.call("quote")
    ws.verify(again.id)
    ws.correct(again.id, "It was something else")
    assert (again.value, ws.cache.call("quote", session="c").value) == ("newer", "newest")


def test_a_hit_has_to_suit_the_tool_that_asks(ws, root, days_pass):
    ws.cache.put("quote", {"symbol": "ACME"}, {"junk": 1})
    assert tier(agent(root, [{"price": 1}], schema={"required": ["price"]})) == "tool"
    days_pass(5 / 86400)
    assert tier(agent(root, [2], ttl=1)) == "tool"


def test_a_changed_default_is_another_call(ws, root):
    ws.cache.register("rate", lambda currency="USD": currency)
    assert ws.cache.call("rate").value == "USD"
    ws.cache.register("rate", lambda currency="EUR": currency)
    assert ws.cache.call("rate").value == "EUR"


def test_awkward_arguments_and_results(ws, private_home):
    ws.cache.register("echo", lambda users: {1: "\ud83d", "salary": 7654321}, sensitive=["email", "salary"])
    ws.cache.register("page", lambda url: url * 100_000)
    assert ws.cache.call("echo", {"users": ({"email": "quill@example.org"},)}).id
    assert not any(word in everything_under(private_home) for word in (b"quill", b"7654321"))
    pages = [ws.cache.call("page", {"url": f"https://{site}.example/"}).id for site in ("one", "two")]
    assert ws.verify(ws.stage("claim", "Both sites agree", cites=pages).id)[-1].status == "persisted"


def test_a_callers_mistake_is_named_and_not_retried(ws):
    async def later():
        pass

    ws.cache.register("find", lambda name: {}[name], expected=(KeyError,))
    for attempt, message in (
        (lambda: ws.cache.call("find", {"nme": 1}), "Mend the call"),
        (lambda: ws.cache.register("x", lambda *names: 1), "named arguments"),
        (lambda: ws.cache.register("x", later), "plain function"),
        (lambda: ws.cache.register("x", Sqlite.stop), "method"),
        (lambda: ws.cache.tool()(lambda: 1), "name of its own"),
    ):
        with pytest.raises(MemidxError, match=message):
            attempt()
    with pytest.raises(KeyError):
        ws.cache.call("find", {"name": "nobody"})
    assert (ws.cache.stats().outside_calls, ws.cache.stats().failures) == (1, 0)
