"""The MCP tools behind `--all-tools`."""

import asyncio

from helpers import FULL, read
from helpers.entries import on_branch, origins
from helpers.mcp_client import drives
from helpers.projects import personal

from indexer import Workspace


def test_agents_that_share_a_server_each_work_on_a_fork_and_merge(ws, root):
    gate = ws.add("fact", "The gate opens at 8 am")
    personal()

    @drives(root, "--all-tools")
    async def _(tools):
        await tools.call("fork", names=["api", "ui"], reason="Two helpers")
        await asyncio.gather(
            tools.call("add", content="The pond holds 10 ducks", branch="api"),
            tools.call("add", content="The pond holds 12 ducks", branch="ui"),
        )
        for branch, seen in ((None, []), ("api", ["10"]), ("ui", ["12"])):
            answers = [
                await tools.call("search", query="ducks", branch=branch),
                await tools.call("get", query="ducks", branch=branch),
                await tools.call("recall", message="how many ducks does the pond hold?", branch=branch),
            ]
            assert [[n for n in ("10", "12") if f"{n} ducks" in str(answer)] for answer in answers] == [seen] * 3
        await tools.call("topic", name="Backups", branch="api")
        assert on_branch(ws, "api").topic().topic == "Backups" != on_branch(ws, "ui").topic().topic
        later = await tools.call("correct", id=gate.id, right="The gate opens at 9 am", branch="api")
        assert "9 am" in str(await tools.call("show", id_or_topic=later["id"], branch="api"))
        assert list(origins(ws)) == [gate.content]
        await tools.call("forget", id=later["id"], branch="api")
        await tools.call("fork", names=["deep"], reason="A helper's helper", branch="ui")
        old = await tools.call("add", content="The barn is red", branch="deep")
        new = await tools.call("add", content="Nobody paints the barn", branch="deep")
        await tools.call("supersede", old_id=old["id"], new_id=new["id"], branch="deep")
        history = await tools.call("timeline", branch="deep")
        assert history["branches"] == ["main", "api", "ui", "deep"] and history["events"][-1]["id"] == new["id"]
        assert [fork["branch"] for fork in (await tools.call("status"))["held_back"]] == ["api", "ui", "deep"]
        merged = await tools.call("merge", names=["api", "ui", "deep"], into="main", reason="Done")
        assert sorted(entry["content"][15:17] for entry in merged["conflicts"]) == ["10", "12"]
        assert origins(ws) == {gate.content: "self", new["content"]: "imported"} and ws.check_timeline() == []
        assert (await tools.call("status"))["held_back"] == []

        before = read(root, FULL)
        assert "only: main, api, ui, deep" in await tools.refusal("add", content="Bats fly", branch="apy")
        assert "no branches" in await tools.refusal("add", content="Bats fly", branch="api", personal=True)
        assert "is taken" in await tools.refusal("fork", names=["API"], reason="Again")
        assert "at least one" in await tools.refusal("fork", names=[], reason="None")
        assert "two branches" in await tools.refusal("merge", names=[], into="main", reason="None")
        assert read(root, FULL) == before


def test_results_are_staged_and_verified(ws, root):
    @drives(root, "--all-tools")
    async def _(tools):
        async def stage(type, content, **details):
            return (await tools.call("stage", type=type, content=content, **details))["id"]

        async def verify(**given):
            return {ruling["id"]: ruling["status"] for ruling in (await tools.call("verify", **given))["rulings"]}

        first = await stage("evidence", "Q3 revenue was 41M", url="https://example.org/q3", kind="report")
        lone = await stage("claim", "Revenue reached 41M", cites=[first])
        assert ws.search("revenue") == []
        assert await verify(ids=[lone]) == {first: "persisted", lone: "needs revision"}
        second = await stage("evidence", "The filing shows 41M", origin="The registry", data={"q3": 41}, ttl=600)
        claim = await stage("claim", "Revenue in Q3 came to 41M", cites=[first, second], topic="Revenue")
        decision = await stage("decision", "Keep the forecast", cites=[claim])
        assert await verify(end_turn=True) == dict.fromkeys([second, claim, decision], "persisted")
        assert ws.staged() == [] and ws.show("Revenue")[0].id == claim

        ws.fork("api", reason="A helper")
        apart = await stage("evidence", "Wombats dig", url="https://example.org/w", session="a", branch="api")
        assert await verify(session="a") == await verify(branch="api") == {}
        assert await verify(session="a", branch="api") == {apart: "persisted"}
        assert ws.search("wombats") == [] and on_branch(ws, "api").search("wombats")

        assert "evidence" in await tools.refusal("stage", type="fact", content="Bats fly")
        assert "neither staged" in await tools.refusal("stage", type="claim", content="Bats fly", cites=["ffff"])
        assert "takes no `ids`" in await tools.refusal("verify", ids=[first], end_turn=True)


def test_a_variable_switches_them_on_and_a_branch_keeps_the_servers_agent_and_namespace(ws, root, monkeypatch):
    monkeypatch.setenv("MEMIDX_ALL_TOOLS", "1")

    @drives(root, "--agent", "scout", "--namespace", "trip")
    async def _(tools):
        listed = await tools.listed()
        without_branch = {name for name, tool in listed.items() if "branch" not in tool.input_schema["properties"]}
        assert without_branch == {"merge", "status", "cues_pending", "cues_add", "review_pairs", "review_propose"}
        await tools.call("fork", names=["api"], reason="A helper")
        await tools.call("add", content="Wombats dig", branch="api")

    (entry,) = Workspace(root, branch="api", namespace="trip").list_entries()
    assert (entry.branch, entry.agent, entry.namespace) == ("api", "scout", "trip")
