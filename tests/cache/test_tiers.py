"""The tiers, with L2 in SQLite and in a real Redis server."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import eventually, everything_under, memidx, read
from helpers.cache import Redis, Sqlite, agent_with_tool, tier

from indexer.cache.shared import InRedis
from indexer.errors import MemidxError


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


def test_each_tier_answers_in_its_turn_until_the_result_expires(l2, root, days_pass):
    first, second = (
        agent_with_tool(root, [{"price": 41}, {"price": 42}], kind="news"),
        agent_with_tool(root, [], kind="news"),
    )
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
    assert first.cache.warm("quote") == 1 and (tier(first, "e"), tier(agent_with_tool(root, []), "f")) == ("l1", "l2")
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
    ws = agent_with_tool(root, range(1, 9))
    assert tier(ws, fields={"a": 1, "b": 2}) == "tool"
    assert tier(ws, fields={"b": 2, "a": 1}, symbol="ACME", request_id=7) == "stm"
    assert (
        tier(ws, fields={"a": 2, "b": 1})
        == tier(agent_with_tool(root, [1], version="2"), fields={"a": 1, "b": 2})
        == "tool"
    )
    other = agent_with_tool(root, [1], namespace="other")
    assert tier(other, fields={"a": 1, "b": 2}) == "tool" and other.cache.clear() == 1
    assert tier(agent_with_tool(root, []), "b", fields={"a": 1, "b": 2}) == "l2"


def test_only_sound_results_are_shared_and_sensitive_fields_are_masked(l2, root, private_home):
    good = {"price": 41, "accessToken": "plainword", "owner": "Quillfeather", "note": "password: hunter22x"}
    ws = agent_with_tool(
        root, [{"cost": 1}, "502 Bad Gateway", {"price": -1}, good], schema={"required": ["price"]}, sensitive=["owner"]
    )
    assert [bool(ws.cache.call("quote").problems) for _ in range(4)] == [True, True, True, False]
    assert ws.cache.call("quote").value == good and ws.cache.stats().rejections == {"sanity": 2, "schema": 1}
    shared = agent_with_tool(root, []).cache.call("quote")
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
    ws = agent_with_tool(root, range(1, 999))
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
    assert tier(agent_with_tool(root, []), "c", symbol="last") == "l2"


def test_the_cache_commands_put_get_count_and_clear(l2, root):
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


def test_an_unknown_option_in_the_redis_url_is_a_clear_error():
    with pytest.raises(MemidxError, match="MEMIDX_REDIS_URL"):
        InRedis("redis://127.0.0.1:1/0?colour=blue").get("key")
