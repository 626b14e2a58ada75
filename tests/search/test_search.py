import os
import threading

import pytest
from helpers import FULL, append, edit, everything_under, memidx, memidx_json, read, tree, write

from indexer import MemidxError, Workspace
from indexer.config.folders import cache_folder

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
def test_found_first(facts, query, fact):
    assert facts.search(query)[0].text == FACTS[fact]


def test_query_syntax_is_plain_text(ws):
    for odd in ["don't", '"open', "a:b", "(", "*", "NOT", "[1 TO", "", "\0", "\ud800", "x" * 5000]:
        assert ws.search(f"{odd} solenoid")[0].topic == "Greenhouse"
        assert all(hit.score > 0 for hit in ws.search(odd))


def test_a_hit_gives_its_path_and_lines(ws, root):
    hit = ws.search("restic")[0]
    assert (hit.path, hit.topic) == (FULL, "Backups")
    assert read(root, FULL).splitlines()[hit.start_line - 1 : hit.end_line] == [hit.text]


def test_edits_renames_and_deletions_show_at_once(adopt, root):
    ws = adopt({"memory/a.md": "# A\n\nalpaca\n", "memory/b.md": "# B\n\nbison\n", "memory/c.md": "# C\n\ncamel\n"})
    (root / "memory/a.md").rename(root / "memory/z.md")
    edit(root, "memory/z.md", "\n\n", "\n\n\n\n")
    (root / "memory/b.md").unlink()
    assert [(hit.path, hit.start_line) for hit in ws.search("alpaca bison")] == [("memory/z.md", 5)]
    assert ws.search("camel")[0].path == "memory/c.md"


def test_an_edit_that_keeps_size_and_time_is_seen(ws, root):
    before = (root / FULL).stat()
    edit(root, FULL, "Restic", "Kopiaa")
    os.utime(root / FULL, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ws.search("kopiaa") and not ws.search("restic")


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


@pytest.mark.parametrize("how", ["memory/diary/", "diary", "diary/*.md", "MEMORY/Diary/**", "private"])
def test_a_withdrawn_note_appears_nowhere(ws, root, private_home, how):
    write(root, {"memory/diary/a.md": "# Zanzibar\n\nThe quokka hides under the pergola.\n"})
    ws.sync()
    for _ in range(3):
        assert ws.recall("where is the quokka, by the pergola?").blocks
    assert "Zanzibar" in read(root, "MEMORY_TOPIC.md")
    if how == "private":
        edit(root, "memory/diary/a.md", "# Zanzibar", "---\nprivate: true\n---\n# Zanzibar")
    else:
        append(root, "memidx.toml", f'exclude = ["{how}"]\n')
    told = repr([ws.search("quokka zanzibar"), ws.status(), ws.bootstrap(), ws.topic(), ws.recall("and then what?")])
    ws.sync()
    files = b"".join(filter(None, (data for name, data in tree(root).items() if "diary" not in name)))
    seen = (told.encode() + files + everything_under(private_home / ".cache")).lower()
    assert b"zanzibar" not in seen and b"quokka" not in seen
    with pytest.raises(MemidxError):
        ws.show("Zanzibar")


def test_include_adds_markdown_from_elsewhere(adopt):
    ws = adopt(
        {
            "memidx.toml": 'include = ["USER.md", "docs/**/*.md"]',
            "USER.md": "tapir",
            "docs/a/b.md": "okapi",
            "x.md": "okapi",
        }
    )
    assert {hit.path for hit in ws.search("tapir okapi")} == {"USER.md", "docs/a/b.md"}


def test_bad_files_are_named_and_the_rest_is_indexed(ws, root, tmp_path):
    write(tmp_path, {"outside.md": "wombat\n"})
    write(root, {"memory/🌿.md": "mint\n", "memory/locked.md": "wombat\n", ".env": "wombat\n"})
    (root / "memory/locked.md").chmod(0)
    (root / "memory/dangling.md").symlink_to("nowhere.md")
    (root / "memory/outside.md").symlink_to(tmp_path / "outside.md")
    (root / "memory/env.md").symlink_to("../.env")
    (root / "memory/loop").symlink_to(".")
    os.mkfifo(root / "memory/pipe.md")
    done = memidx(root, "search", "mint wombat")
    assert "memory/🌿.md:1-1" in done.stdout and "wombat" not in done.stdout and "loop" not in done.stdout
    assert all(f"memory/{name}.md: " in done.stderr for name in ("locked", "dangling", "outside", "env", "pipe"))


def test_only_the_users_own_config_allows_a_link_to_leave(ws, root, tmp_path, private_home):
    write(tmp_path, {"shared/a.md": "wombat\n"})
    (root / "memory/shared").symlink_to(tmp_path / "shared")
    assert not ws.search("wombat")
    write(private_home, {".config/memidx/config.toml": f'allow_links = ["{tmp_path / "shared"}"]'})
    assert ws.search("wombat")[0].path == "memory/shared/a.md"


@pytest.mark.parametrize("damage", ["truncate", "garble", "delete"])
def test_any_damaged_index_file_is_rebuilt(ws, root, damage):
    folder = cache_folder(root) / "index"
    for suffix in ("catalog", ".toc", ".trm", "_stored.col"):
        victim = next(path for path in folder.iterdir() if path.name.endswith(suffix))
        status = victim.stat()
        if damage == "delete":
            victim.unlink()
        else:
            victim.write_bytes(b"" if damage == "truncate" else b"\x07" * status.st_size)
            os.utime(victim, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert Workspace(root).search("restic")[0].topic == "Backups"


def test_the_index_is_one_that_whoosh_opens_and_is_private(ws, root):
    from whoosh import index, query

    edit(root, FULL, "Restic", "Kopia")
    ws.search("kopia")
    folder = cache_folder(root) / "index"
    with index.open_dir(folder).searcher() as searcher:
        assert len(searcher.search(query.Term("body", "kopia"))) == 1
        assert len(searcher.search(query.Term("body", "restic"))) == 0
    assert folder.stat().st_mode & 0o077 == 0


def test_only_changed_blocks_are_indexed_again(adopt, root):
    adopt({FULL: "".join(f"## T{n}\n\nfact {n}\n\n" for n in range(100))})
    totals = []
    ws = Workspace(root, progress=lambda done, total: totals.append(total))
    edit(root, FULL, "fact 3\n", "fact three\n\n\n")
    assert ws.search("fact 99")[0].start_line == 401 and totals == [1]


def test_search_works_without_a_writable_cache(ws, root, tmp_path, monkeypatch):
    write(tmp_path, {"file": ""})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert memidx_json(root, "search", "restic")["hits"][0]["topic"] == "Backups"


def test_readers_stay_right_while_another_updates(ws, root):
    found = []

    def keep_searching():
        own = Workspace(root)
        found.extend([hit.topic for hit in own.search("restic")] for _ in range(60))

    readers = [threading.Thread(target=keep_searching) for _ in range(2)]
    for reader in readers:
        reader.start()
    for n in range(30):
        write(root, {f"memory/n{n}.md": f"note{n}x\n"})
        assert ws.search(f"note{n}x")[0].path == f"memory/n{n}.md"
    for reader in readers:
        reader.join()
    assert found == [["Backups"]] * 120


def test_show_takes_an_id_its_start_or_a_topic(ws):
    hit = ws.search("restic")[0]
    for name in (hit.id, hit.id[:6], "Backups", "backups", "backu", f"{FULL}#backups"):
        assert [block.text for block in ws.show(name)] == [hit.text]
    assert ws.show("茶叶进货")[0].topic == "茶葉進貨"
    with pytest.raises(MemidxError, match="memidx search"):
        ws.show("no such thing")
