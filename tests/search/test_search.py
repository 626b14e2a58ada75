import pytest
from helpers import FULL, append, read

from indexer import MemidxError

FACTS = {
    "cat": "店裡的貓叫麻糬，每月點一次藥。",
    "pump": "地下室水泵每周检查一次，记录在数据库里。",
    "glaze": "この釉薬は乾燥してから焼きます。",
    "tyre": "겨울에는 타이어를 교체합니다.",
    "mode": "斷網時改用Fallback模式，並重開伺服器。",
    "ticket": "Ticket BAK-0142 rounds the VAT down.",
    "other ticket": "Ticket BAK-0143 is about 0142 loaves.",
    "version": "The portal runs v2.10.3 from /srv/portal/current now.",
    "plus": "The firmware is written in C++ throughout.",
    "plain c": "The bootloader is written in C throughout.",
    "snake": "Call load_user_profile first.",
    "camel": "Then call renderInvoiceTotals once.",
    "german": "Die Größe der Tür stimmt nicht.",
}


@pytest.fixture
def facts(adopt):
    return adopt({f"memory/n{n}.md": f"{text}\n" for n, text in enumerate(FACTS.values())})


@pytest.mark.parametrize(
    ("query", "fact"),
    [
        *[("貓", "cat"), ("猫", "cat"), ("水泵", "pump"), ("每週檢查", "pump"), ("釉薬", "glaze"), ("타이어", "tyre")],
        *[("fallback", "mode"), ("ＦＡＬＬＢＡＣＫ", "mode"), ("服务器", "mode"), ("資料庫", "pump")],
        *[("BAK-0142", "ticket"), ("v2.10.3", "version"), ("2.10.3", "version"), ("/srv/portal/current", "version")],
        *[("srv", "version"), ("C++", "plus"), ("load_user_profile", "snake"), ("profile", "snake")],
        *[("renderInvoiceTotals", "camel"), ("invoice", "camel"), ("renderinvoicetotals", "camel")],
        *[("grosse tur", "german"), ("Could you remind me which ticket was about rounding taxes?", "ticket")],
    ],
)
def test_a_query_finds_its_fact_first(facts, query, fact):
    assert facts.search(query)[0].text == FACTS[fact]


def test_query_syntax_is_plain_text(ws):
    for odd in ["don't", '"open', "a:b", "(", "*", "NOT", "[1 TO", "", "\0", "\ud800", "x" * 5000]:
        assert ws.search(f"{odd} solenoid")[0].topic == "Greenhouse"
        assert all(hit.score > 0 for hit in ws.search(odd))


def test_a_hit_gives_its_path_and_lines(ws, root):
    hit = ws.search("restic")[0]
    assert (hit.path, hit.topic) == (FULL, "Backups")
    assert read(root, FULL).splitlines()[hit.start_line - 1 : hit.end_line] == [hit.text]


def test_the_newer_of_equal_matches_is_first(adopt):
    ws = adopt(
        {
            "memory/2026-01-10.md": "## Kiln\n\nFired to cone six.\n",
            "memory/2026-06-10.md": "## Kiln\n\nFired to cone ten.\n",
        }
    )
    assert [hit.date for hit in ws.search("kiln cone")] == ["2026-06-10", "2026-01-10"]
    text = ws.recall("which cone was the kiln fired to?").text
    assert 0 < text.index("2026-06-10") < text.index("2026-01-10")


def test_copies_are_dropped_before_the_limit(adopt):
    copy = "The gutter is cleared of leaves every single autumn.\n"
    ws = adopt({**{f"memory/2026-01-{n:02}.md": copy for n in range(1, 29)}, "memory/x.md": "A gutter " + "word " * 90})
    assert [hit.path for hit in ws.search("gutter", limit=2)] == ["memory/2026-01-28.md", "memory/x.md"]


def test_a_promotion_appended_twice_is_kept_and_returned_once(ws, root):
    promotion = (
        "\n## Promoted From Short-Term Memory (2026-05-12)\n\n<!-- openclaw-memory-promotion:memory:a.md:7:7 -->\n"
        "- The beekeeper collects the swarm box in June. [score=0.902 recalls=4 avg=0.710 source=memory/a.md:7-7]\n"
    )
    append(root, "MEMORY.md", promotion * 2)
    append(root, "memidx.toml", "inline_chars = 0\n")
    ws.sync()
    assert read(root, FULL).count("beekeeper") == 2 and len(ws.search("beekeeper")) == 1
    assert "beekeeper" in read(root) and not any(word in read(root) for word in ("score", "recalls", "avg", "openclaw"))
    assert "score=" not in ws.recall("when does the beekeeper collect the swarm box?").text


def test_a_fact_beats_800_heartbeats(adopt):
    beats = "".join(f"- {n // 60:02}:{n % 60:02} HEARTBEAT_OK boiler pressure check\n" for n in range(800))
    ws = adopt({"memory/2026-02-01.md": f"{beats}- The boiler loses pressure when the bath runs.\n{beats[:900]}"})
    assert ws.search("boiler pressure check")[0].text == "- The boiler loses pressure when the bath runs."


def test_show_takes_an_id_its_start_or_a_topic(ws):
    hit = ws.search("restic")[0]
    for name in (hit.id, hit.id[:6], "Backups", "backups", "backu", f"{FULL}#backups"):
        assert [block.text for block in ws.show(name)] == [hit.text]
    assert ws.show("茶叶进货")[0].topic == "茶葉進貨"
    with pytest.raises(MemidxError, match="memidx search"):
        ws.show("no such thing")
