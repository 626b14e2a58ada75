"""Long answers of the MCP tools `show` and `search`."""

import json
import re

import pytest
from helpers import FULL, edit, state, write
from helpers.mcp_client import drives

CHINESE = "".join(chr(0x4E00 + n % 9973) for n in range(18_000))
TEXTS = {
    "english": "\n\n".join(f'Crate {n} holds "pears" and goes to dock {n * 7}. ' * 6 for n in range(150)),
    "chinese": "\n\n".join(f"第{n}批高山烏龍在四月向阿里山的茶園訂貨，貨款十五天內轉帳。" * 8 for n in range(120)),
    "one line": " ".join(f"word{n}" for n in range(6000)),
    "one chinese line": CHINESE,
    "one line that repeats itself": "茶" * 20_000,
    "equal paragraphs": "\n\n".join(["The same thing is said again. " * 30] * 40),
}


def arguments_in(answer):
    return dict(re.findall(r'(\w+)="(.*?)"', answer["next"]))


async def capped(tools, tool, **given):
    result = await tools.client.call_tool(tool, given)
    assert not result.is_error and len(result.content[0].text.encode()) <= 10_000
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def pages_of(tools, **given):
    pages = [await capped(tools, "show", **given)]
    while "next" in pages[-1]:
        assert len(pages) < 50
        pages.append(await capped(tools, "show", **{**given, **arguments_in(pages[-1])}))
    assert pages[-1]["left_out"] == 0
    return pages


def text_of(pages):
    return "".join(hit["text"] for page in pages for hit in page["hits"])


@pytest.mark.parametrize("kind", TEXTS)
def test_the_pages_together_are_the_whole_topic(adopt, root, kind):
    adopt({FULL: f"## Stock\n\n{TEXTS[kind]}\n"})

    @drives(root)
    async def _(tools):
        pages = await pages_of(tools, id_or_topic="Stock")
        assert len(pages) > 3 and "".join(text_of(pages).split()) == "".join(TEXTS[kind].split())


def test_an_entry_longer_than_a_page_is_cut_and_goes_on(ws, root):
    ws.add("fact", "The list begins", topic="Stock")
    long = ws.add("fact", f"Wombat {CHINESE}", topic="Stock")
    ws.add("fact", "Nothing more follows", topic="Stock")

    @drives(root)
    async def _(tools):
        pages = await pages_of(tools, id_or_topic="Stock")
        assert text_of(pages) == "".join(hit.text for hit in ws.show("Stock")) and CHINESE in text_of(pages)
        found = await capped(tools, "search", query="wombat")
        assert text_of([found, *await pages_of(tools, **arguments_in(found))]) == ws.show(long.id)[0].text
        assert await capped(tools, "search", query="xylophone") == {"hits": [], "left_out": 0}


def test_a_long_label_leaves_room_for_the_text(ws, root):
    write(root, {"memory/dana.md": f"---\nimported_from: {CHINESE[:5000]}\n---\n# Camels\n\nCamels graze here.\n"})

    @drives(root)
    async def _(tools):
        assert "Camels graze here." in text_of(await pages_of(tools, id_or_topic="Camels"))


def test_an_edit_between_pages_skips_nothing_and_a_lost_start_is_explained(adopt, root):
    ws = adopt({FULL: f"## Stock\n\n{TEXTS['english']}\n\n## Van\n\nThe van is blue.\n"})

    @drives(root)
    async def _(tools):
        found = await capped(tools, "search", query="pears", limit=50)
        assert found["left_out"] == 50 - len(found["hits"]) > 0 and "next" not in found
        first = await capped(tools, "show", id_or_topic="Stock")
        edit(root, FULL, first["hits"][0]["text"], "")
        ws.recall("what colour is the van?")
        rest = await pages_of(tools, id_or_topic="Stock", **arguments_in(first))
        assert set(re.findall(r"Crate (\d+)", text_of([first, *rest]))) == set(map(str, range(150)))
        assert state(root)["turns"][-1]["sections_hit"] == ["Van"]
        start = arguments_in(first)["start"]
        for lost in (first["hits"][0]["id"], "2", f"{start}+99999", f"{start}+-1", "+"):
            assert "Call show without `start`" in await tools.refusal("show", id_or_topic="Stock", start=lost)
