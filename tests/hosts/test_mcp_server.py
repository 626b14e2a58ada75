import asyncio
import json

import pytest
from helpers import FULL, git, hook, payload, read, state
from helpers.mcp_client import client_of, drives
from helpers.projects import personal, project

from indexer.text.size import estimate_tokens


def test_an_mcp_client_drives_the_server(ws, root):
    async def drive():
        async with client_of("-w", root, "mcp") as client:

            async def call(tool, **given):
                return (await client.call_tool(tool, given)).structured_content

            tools = (await client.list_tools()).tools
            names = "add correct cues_add cues_pending forget get recall review_pairs review_propose search show status"
            assert sorted(tool.name for tool in tools if tool.description) == f"{names} supersede topic".split()
            assert (await call("search", query="高山乌龙"))["hits"][0]["topic"] == "茶葉進貨"
            assert "Restic copies" in (await call("recall", message="when does restic run?"))["text"]
            assert "solenoid" in (await call("show", id_or_topic="Greenhouse"))["hits"][0]["text"]
            assert state(root)["turns"][0]["sections_hit"] == ["Backups", "Greenhouse"]
            assert (await call("topic", name="task board"))["topic"] == (await call("status"))["topic"] == "Task board"
            failed = await client.call_tool("show", {"id_or_topic": "Bakups"})
            assert failed.is_error and "Did you mean 'Backups'" in failed.content[0].text
            hook("codex", stdin=payload("codex", "UserPromptSubmit", root))
            await call("recall", message="what about the ollama fallback?")
            assert state(root)["miss_count"]["Task board"] == 2
            wrong = await call("add", content="The van seats 2", tags=["car"])
            assert (await call("correct", id=wrong["id"], right="The van seats 3"))["tags"] == ["car"]
            assert [entry["content"] for entry in (await call("get", query="car"))["entries"]] == ["The van seats 3"]
            await call("add", content="Ana cannot eat peanuts", cues=["allergy"])
            pending = await call("cues_pending")
            assert "English" in pending["instructions"] and "peanuts" not in str(pending)
            stored = await call("cues_add", cues={passage["id"]: ["zephyr"] for passage in pending["passages"]})
            assert stored["coverage"]["share"] == 1 and (await call("cues_pending"))["passages"] == []
            assert "peanuts" in (await call("search", query="allergy"))["hits"][0]["text"]
            await call("add", content="Restic now copies the database to the cloud")
            pair = (await call("review_pairs"))["pairs"][0]
            proposed = await call(
                "review_propose", id=pair["first"]["id"], why="It moved", instead=pair["second"]["id"]
            )
            assert proposed["proposed"] == pair["first"] and "outdated" in [p.action for p in ws.review().proposals]
            refused = await client.call_tool("add", {"content": "The door code is 48213"})
            assert refused.is_error and "48213" not in refused.content[0].text

    asyncio.run(drive())


def test_the_server_of_setup_has_the_folders_memory_and_the_personal_one(tmp_path):
    def started_in(folder):
        return client_of("mcp", "--any-project", cwd=folder)

    async def drive():
        git(tmp_path, "clone", project(tmp_path / "shop"), "clone")
        async with started_in(tmp_path / "clone") as client:
            assert (await client.list_tools()).tools == []
        mine = personal()
        async with started_in(tmp_path / "clone") as client:
            refused = await client.call_tool("add", {"content": "This project uses Bun"})
            assert refused.is_error and "memidx init" in refused.content[0].text
        async with started_in(tmp_path / "shop/memory") as client:
            added = await client.call_tool("add", {"content": "My own kiln is electric", "personal": True})
            hits = (await client.call_tool("search", {"query": "kiln"})).structured_content["hits"]
            assert [hit["label"].startswith("personal") for hit in hits] == [False, True]
            await client.call_tool("correct", {"id": added.structured_content["id"], "right": "My own kiln burns gas"})
        assert "burns gas" in read(mine, FULL) and git(tmp_path / "shop", "status", "--porcelain") == ""

    asyncio.run(drive())


@pytest.mark.parametrize(("flags", "ceiling", "whole_ceiling"), [((), 950, 1175), (("--all-tools",), 1575, 1875)])
def test_the_list_of_tools_costs_few_tokens(ws, root, flags, ceiling, whole_ceiling):
    def tokens(value):
        return estimate_tokens(json.dumps(value, separators=(",", ":")))

    @drives(root, *flags)
    async def _(tools):
        listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await tools.listed()).values()]
        for_the_model = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in listed]
        print(f"{len(listed)} tools: {tokens(for_the_model)} tokens, {tokens(listed)} with annotations")
        assert tokens(for_the_model) <= ceiling and tokens(listed) <= whole_ceiling


def test_arguments_work_as_they_did_with_the_longer_schemas(ws, root):
    @drives(root)
    async def _(tools):
        listed = await tools.listed()
        assert listed["add"].input_schema["properties"]["tags"] == {"type": "array", "items": {"type": "string"}}
        assert listed["correct"].input_schema["required"] == ["id", "right"]
        assert [name for name, tool in listed.items() if "branch" in tool.input_schema["properties"]] == []
        added = await tools.call("add", content="The van seats 2", tags=None, topic=None, imported_from=None)
        assert added["type"] == "fact"
        assert "Restic" in (await tools.call("recall", message="when does restic run?", budget=None))["text"]
        assert "limit" in await tools.refusal("search", query="van", limit="many")
        passage = (await tools.call("search", query="restic"))["hits"][0]["id"]
        await tools.call("correct", id=f"{passage}.2", right="Snapshots are kept for 30 days.")
        assert "~~Snapshots are kept for 90 days.~~" in read(root, FULL) and "~~Restic" not in read(root, FULL)
