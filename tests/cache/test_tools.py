import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import append, everything_under
from helpers.cache import Sqlite, agent_with_tool, tier

from indexer import MemidxError, ToolError


def test_a_failing_tool_is_retried_then_left_alone_then_tried_again(ws, root, days_pass):
    ws = agent_with_tool(root, [OSError(), OSError(), 1, *[OSError("password: hunter22x")] * 5, 2])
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


def test_a_hit_has_to_suit_the_tool_that_asks(ws, root, days_pass):
    ws.cache.put("quote", {"symbol": "ACME"}, {"junk": 1})
    assert tier(agent_with_tool(root, [{"price": 1}], schema={"required": ["price"]})) == "tool"
    days_pass(5 / 86400)
    assert tier(agent_with_tool(root, [2], ttl=1)) == "tool"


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
