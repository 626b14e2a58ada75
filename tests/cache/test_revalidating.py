from helpers.cache import agent_with_tool, tier

from indexer import Workspace


def test_a_registered_tool_revalidates_its_evidence(ws, root, days_pass):
    ws = agent_with_tool(root, [{"price": 41}, {"price": 41}, {"price": 45}], kind="price")
    ws.verify(ws.cache.call("quote", {"symbol": "B"}).id)
    days_pass(1)
    assert Workspace(root).revalidate()[0].status == "skipped" and ws.revalidate()[0].status == "fresh"
    assert tier(ws, symbol="B") == "ltm"
    days_pass(55 / 86400)
    assert ws.revalidate()[0].status == "stale"
    missed = ws.cache.get("quote", {"symbol": "B"})
    assert (missed.tier, missed.tool, missed.value) == ("miss", None, None)


def test_withdrawn_evidence_is_not_served_or_stored_again(ws, root):
    ws = agent_with_tool(root, ["old", "new", "newer", "newest"], kind="report")
    name = ws.cache.call("quote").id
    ws.cache.call("quote", session="b")
    ws.verify(name)
    assert ws.revalidate(name)[0].status == "stale" and ws.verify(name, session="b")[0].status == "needs revision"
    again = ws.cache.call("quote")
    ws.verify(again.id)
    ws.correct(again.id, "It was something else")
    assert (again.value, ws.cache.call("quote", session="c").value) == ("newer", "newest")
