import asyncio
import os
import sys

from helpers import FULL, git, hook, payload, read, state
from helpers.projects import personal, project


def test_an_mcp_client_drives_the_server(ws, root):
    from mcp import Client, StdioServerParameters

    async def drive():
        arguments = ["-m", "indexer", "-w", str(root), "mcp"]
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        ) as client:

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
    from mcp import Client, StdioServerParameters

    def started_in(folder):
        arguments = ["-m", "indexer", "mcp", "--any-project"]
        return Client(StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ), cwd=folder))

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
