import random
import re

import pytest
from helpers import FIVE_TOPICS, FULL, append, commit, edit, fits_budget, git, index_lines, read, tree, write

from indexer import MemidxError
from indexer.text.size import estimate_tokens


def test_an_index_line_has_a_link_and_keywords(ws, root):
    assert index_lines(root)[1].startswith("- [Ollama fallback](memory/MEMORY_FULL.md) — qwen, ")


def test_editing_one_topic_changes_one_line(ws, root):
    before = index_lines(root)
    edit(root, FULL, "Restic copies", "\n\nKopia and qwen copy")
    unchanged = tree(root)
    assert not ws.sync(check=True).in_sync and tree(root) == unchanged
    ws.sync()
    assert [new[:11] for old, new in zip(before, index_lines(root), strict=True) if old != new] == ["- [Backups]"]


def bullets(root):
    return [line for line in index_lines(root) if line.startswith("- ")]


def prose(seed, words=12):
    """A sentence of invented words, which no other seed gives."""
    chance = random.Random(seed)
    return " ".join(
        "".join(chance.choice(("ka", "lo", "mir", "ten", "zu", "bry")) for _ in range(4)) for _ in range(words)
    )


def days(count, per_month=28):
    return [f"2026-{1 + n // per_month:02}-{1 + n % per_month:02}" for n in range(count)]


CROWDS = {
    "sections": {FULL: "".join(f"## Shed {prose(n, 1)}\n\n{prose(-n - 1)}.\n\n" for n in range(80))},
    "chinese": {FULL: "".join(f"## 第{n}號倉庫\n\n存放{chr(0x4E00 + n * 7)}字號的茶葉。\n\n" for n in range(300))},
    "folders": {f"memory/f{n % 9}/sub/{prose(n, 1)}-{n}.md": f"# Crate {n}\n\n{prose(-n - 1)}.\n" for n in range(90)},
    "days": {f"memory/{day}.md": f"## About {prose(day, 1)}\n\n{prose(day + '.')}.\n" for day in days(200)},
    "long titles": {
        f"memory/{prose(n, 5).replace(' ', '-')}.md": f"# {prose(n, 5)}\n\n{prose(-n - 1)}.\n" for n in range(30)
    },
}


@pytest.mark.parametrize("crowd", CROWDS)
def test_the_index_adds_at_most_600_tokens_at_25_a_line_and_accounts_for_every_topic(adopt, root, crowd):
    ws = adopt(CROWDS[crowd])
    assert 450 < estimate_tokens(read(root)) <= 600
    assert sum(map(estimate_tokens, bullets(root))) <= 25 * len(bullets(root))
    counts = [re.match(r"- [^\[—]*[(（](\d+)[)）]", line) for line in bullets(root)]
    assert sum(int(count[1]) if count else 1 for count in counts) == ws.status().topics


def test_curated_topics_get_lines_before_daily_notes_which_roll_up_by_month(adopt, root):
    adopt({FULL: FIVE_TOPICS, **CROWDS["days"]})
    assert [line.partition("](")[2][: len(FULL)] for line in bullets(root)[:5]] == [FULL] * 5
    assert "(memory/2026-08-04.md)" in read(root) and "(memory/2026-01-01.md)" not in read(root)
    assert re.search(r"^- Notes of 2026-01–2026-04 \(\d+\) — About ", read(root), re.MULTILINE)


def test_a_pin_gets_a_line_whatever_its_age(adopt, root):
    ws = adopt(CROWDS["days"])
    ws.pin(f"About {prose('2026-01-01', 1)}")
    assert "(memory/2026-01-01.md)" in read(root)


def test_runs_of_a_job_are_one_line_but_a_subject_of_several_days_keeps_its_own(adopt, root):
    files = {
        f"memory/{day}.md": f"## Disk check {n:x}{n}f (03:0{n})\n\nAll {n + 4} volumes are healthy, nothing to do.\n\n"
        f"## Kitchen\n\n{prose(day)}.\n"
        for n, day in enumerate(days(6))
    }
    adopt(files)
    kitchen, jobs = bullets(root)
    assert kitchen.startswith("- [Kitchen](memory/2026-01-06.md) (+5 more) — ")
    assert jobs == "- Repeated logs (6) — Disk check"


def test_a_word_of_every_topic_is_on_no_line(adopt, root):
    adopt({FULL: "".join(f"## Part {n}\n\nIPC, IPC and more IPC for {prose(n, 3)}.\n\n" for n in range(7))})
    assert "IPC" not in read(root) and all(len(line.split(", ")) == 3 for line in bullets(root))


def test_a_description_is_shown_whole_and_imports_nothing(adopt, root):
    said = "Why the nightly export skips Tuesdays, and who to ask at @ops/export.md"
    adopt({"memory/a.md": f"---\nname: Export\ndescription: {said}\n---\nZorblax runs it.\n"})
    assert bullets(root) == ["- [Export](memory/a.md) — " + said.replace("@", "\\@")]


def test_a_line_that_is_only_a_path_is_cleared_like_any_other(adopt, root):
    path = "memory/notes/custody-hearing-with-the-county-family-court-in-spring.md"
    text = (
        "# Custody hearing with the county family court in spring\n\nQuillfeather wants statements, payslips, rotas.\n"
    )
    ws = adopt({path: text, FULL: FIVE_TOPICS})
    assert f"- {path} — Quillfeather" in read(root)
    write(root, {path: f"---\nprivate: true\n---\n{text}"})
    ws.sync()
    assert "custody" not in read(root)


def test_a_line_that_a_review_frees_stays_free(adopt, root):
    ws = adopt(CROWDS["sections"])
    before = bullets(root)
    name = before[0][3:].partition("]")[0]
    append(root, "memidx.toml", f'review."2026-01-01T00:00:00Z 00aaaa" = {{ action = "hide", topic = "{name}" }}\n')
    ws.sync()
    assert bullets(root) == before[1:]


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


def test_a_password_is_never_a_keyword(adopt, root):
    note = "---\ntags: Pipeline\n---\nReference K7QX2M.\nThe password, as ever, zorblax.\n"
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


def test_days_that_say_nothing_get_no_line(adopt, root):
    quiet = {f"memory/{day}.md": "## Notes\n\nAll quiet.\n" for day in days(12)}
    adopt({**quiet, "memory/2025-12-01.md": "# Boiler fault\n\nThe flue is blocked.\n"})
    assert [line[:22] for line in bullets(root)] == ["- [Boiler fault](memor", "- Notes of 2026-01 (12"]


def test_folders_share_the_lines_and_show_names_what_a_roll_up_holds(adopt, root):
    ws = adopt(CROWDS["folders"])
    assert all(f"(memory/f{n}/sub/" in read(root) for n in range(9))
    with pytest.raises(MemidxError, match=r"holds several topics: Crate 0, Crate 18, "):
        ws.show("memory/f0/sub/")


@pytest.fixture
def rolled_up(adopt, root):
    ws = adopt({**CROWDS["sections"], "memory/people/d.md": "# Affair with Dana\n\nIt is over.\n"})
    assert "- memory/people/ (1) — Affair with Dana" in read(root)
    return ws


def test_a_roll_up_in_an_edited_index_is_not_searched_as_the_users_text(rolled_up, root):
    edit(root, "MEMORY.md", "<!-- memidx:end", "- A line of mine.\n<!-- memidx:end")
    edit(root, "memory/people/d.md", "# Affair", "---\nprivate: true\n---\n# Affair")
    assert rolled_up.search("affair dana") == []


def test_a_stash_does_not_hold_a_private_name_in_a_roll_up(rolled_up, root):
    commit(root)
    append(root, "MEMORY.md", "\nA line of mine.\n")
    git(root, "stash")
    edit(root, "memory/people/d.md", "# Affair", "---\nprivate: true\n---\n# Affair")
    rolled_up.add("fact", "My locker is number 12")
    assert "Affair" not in read(root)
