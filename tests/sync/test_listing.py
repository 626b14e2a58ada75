import pytest
from helpers import FIVE_TOPICS, FULL, edit, fits_budget, index_lines, read, tree


def test_an_index_line_has_a_link_and_keywords(ws, root):
    assert index_lines(root)[1].startswith("- [Ollama fallback](memory/MEMORY_FULL.md#ollama-fallback) — qwen, ")


def test_editing_one_topic_changes_one_line(ws, root):
    before = index_lines(root)
    edit(root, FULL, "Restic copies", "\n\nKopia and qwen copy")
    unchanged = tree(root)
    assert not ws.sync(check=True).in_sync and tree(root) == unchanged
    ws.sync()
    assert [new[:11] for old, new in zip(before, index_lines(root), strict=True) if old != new] == ["- [Backups]"]


def test_300_chinese_topics_fit(adopt, root):
    ws = adopt(
        {
            FULL: "# 記憶\n\n"
            + "".join(f"## 第{n}號倉庫\n\n存放{chr(0x4E00 + n * 7)}字號的茶葉。\n\n" for n in range(300))
        }
    )
    assert fits_budget(root) and "個主題未列出" in index_lines(root)[-1]
    listed = sum(line.count("號倉庫]") or line.count("號倉庫") for line in index_lines(root))
    assert index_lines(root)[-1].startswith(f"另有 {300 - listed} ")
    assert ws.search("第299號倉庫")[0].topic == "第299號倉庫"


def test_daily_notes_roll_up_by_month_before_curated_topics_do(adopt, root):
    days = {
        f"memory/2026-{m:02}-{d:02}.md": f"## Job {m}-{d}\n\nMended gadget{m}x{d}.\n"
        for m in range(1, 10)
        for d in range(1, 29)
    }
    adopt({FULL: FIVE_TOPICS, **days})
    text = read(root)
    assert fits_budget(root) and "[Backups](" in text and "[Job 9-28](" in text
    assert "- Notes of 2026-01 (28)" in text and "[Job 1-1](" not in text


def test_10000_blocks_end_inside_the_budget(adopt, root):
    files = {
        f"memory/2026-{1 + n // 25:02}-{1 + n % 25:02}.md": "".join(
            f"## Item {n}-{k}\n\nPart p{n}x{k}q.\n\n" for k in range(50)
        )
        for n in range(200)
    }
    ws = adopt(files)
    assert fits_budget(root) and ws.init_report.blocks == 10_000
    assert all(ws.search(f"p{n}x{n % 50}q")[0].topic == f"Item {n}-{n % 50}" for n in range(200))


@pytest.mark.parametrize(("text", "intro"), [("店裡的貓叫麻糬。", "記憶索引"), ("店里的猫叫麻薯。", "记忆索引")])
def test_the_index_is_written_in_the_users_script(adopt, root, text, intro):
    adopt({"MEMORY.md": text, FULL: FIVE_TOPICS})
    assert index_lines(root)[0].startswith(intro)


def test_a_description_gives_keywords_and_a_password_never_does(adopt, root):
    note = "---\ndescription: Pipeline bugs live in Linear\n---\nReference K7QX2M.\nThe password, as ever, zorblax.\n"
    adopt({"memory/a.md": note})
    assert "Pipeline" in read(root) and "K7QX2M" not in read(root) and "zorblax" not in read(root)


@pytest.mark.parametrize(
    ("files", "language"),
    [
        ({"MEMORY.md": "- [project_release_checklist.md](project_release_checklist.md) — 發佈流程\n" * 3}, "zh-Hant"),
        ({"MEMORY.md": "- 用 `docker compose up --build` 启动 staging，见 docs/deploy/staging-guide.md\n"}, "zh-Hans"),
        ({"memory/deploy.md": "---\nname: deploy\ntype: project\n---\n部署之前要先備份資料庫。\n"}, "zh-Hant"),
        ({"MEMORY.md": "# Memory\n", "memory/cat.md": "# Cat\n\n店里的猫叫麻薯。\n"}, "zh-Hans"),
        ({"MEMORY.md": "- The landlord of the shop is Mrs Lin (林美), who lives upstairs.\n"}, "en"),
        ({"MEMORY.md": "- 店の猫はもちという名前です。\n"}, "en"),
    ],
)
def test_the_language_is_that_of_the_prose_and_not_of_names_and_code(adopt, root, files, language):
    adopt(files)
    assert f'language = "{language}"' in read(root, "memidx.toml")
