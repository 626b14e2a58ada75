import os

import pytest
from helpers import FIVE_TOPICS, FULL, append, commit, edit, fits_budget, git, index_lines, read, sections, tree, write

from indexer import MemidxError, Workspace
from indexer.storage import writer
from indexer.sync.rules import is_standing


def test_init_in_an_empty_folder(tmp_path):
    root = tmp_path / "new" / "place"
    assert Workspace.init(root).status().in_sync
    assert set(tree(root)) == {"MEMORY.md", "memory", FULL, "memidx.toml", ".gitignore", ".gitattributes"}


def test_a_code_repository_is_never_flat(adopt):
    ws = adopt({"MEMORY.md": "- [Guide](GUIDE.md)\n", "GUIDE.md": "x", "pyproject.toml": "", "docs/a.md": "y"})
    assert (ws.init_report.layout, ws.init_report.left_out) == ("standard", ["GUIDE.md", "docs/"])


def test_an_index_line(ws, root):
    assert index_lines(root)[1].startswith("- [Ollama fallback](memory/MEMORY_FULL.md#ollama-fallback) — qwen, ")


def test_editing_one_topic_changes_one_line(ws, root):
    before = index_lines(root)
    edit(root, FULL, "Restic copies", "\n\nKopia and qwen copy")
    unchanged = tree(root)
    assert not ws.sync(check=True).in_sync and tree(root) == unchanged
    ws.sync()
    assert [new[:11] for old, new in zip(before, index_lines(root), strict=True) if old != new] == ["- [Backups]"]


def test_a_line_added_inside_the_markers_moves_out(ws, root):
    before = index_lines(root)
    edit(root, "MEMORY.md", "- [Backups]", "- The gate code changed on Friday.\n- [Backups]")
    assert ws.search("gate code")[0].path == "MEMORY.md"
    assert ws.sync().rescued == 1
    assert index_lines(root) == before and read(root).count("The gate code changed on Friday.") == 1


def test_an_edited_index_line_stays_and_becomes_an_alias(ws, root):
    line = next(line for line in index_lines(root) if "Backups" in line)
    edit(root, "MEMORY.md", line, f"{line}, disaster recovery")
    ws.sync()
    assert read(root).count("[Backups]") == 1 and f"{line}, disaster recovery\n" in read(root)
    assert "Restic copies" in ws.search("disaster recovery")[0].text


@pytest.mark.parametrize("lost", ["begin", "end", "memidx:"])
def test_lost_markers_do_not_double_the_index(ws, root, lost):
    before = index_lines(root)
    write(
        root,
        {
            "MEMORY.md": "".join(line for line in read(root).splitlines(True) if not ("<!--" in line and lost in line))
            + "- New.\n"
        },
    )
    ws.sync()
    assert index_lines(root) == before and read(root).count("[Backups]") == read(root).count("- New.") == 1


def test_markers_in_a_fence_are_an_example(adopt, root):
    example = "# M\n\n```\n<!-- memidx:begin -->\n- sample\n<!-- memidx:end -->\n```\n"
    adopt({"MEMORY.md": example, FULL: FIVE_TOPICS}).sync()
    assert read(root).startswith(example) and read(root).count("memidx:begin") == 2


def test_an_edited_region_in_a_clone_is_sorted_out_from_git(ws, root, tmp_path):
    commit(root)
    git(tmp_path, "clone", "-q", str(root), "clone")
    clone = tmp_path / "clone"
    edit(clone, "MEMORY.md", "- [Backups]", "- Mine.\n- [Backups]")
    edit(clone, FULL, "Restic", "Kopia")
    assert Workspace(clone).sync().rescued == 1 and "Restic" not in read(clone)


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_two_clones_merge(ws, root, tmp_path, style):
    commit(root)
    write(root, {".git/info/attributes": "MEMORY.md merge=text\n"})  # As where git is not told to keep both sides.
    git(tmp_path, "clone", "-q", str(root), "clone")
    clone = tmp_path / "clone"
    for place, topic in ((root, "Kiln"), (clone, "Loom")):
        append(place, FULL, f"\n## {topic}\n\nThe {topic} is serviced yearly.\n")
        Workspace(place).sync()
        append(place, "MEMORY.md", f"- {topic} remark.\n")
        commit(place)
    git(root, "-c", f"merge.conflictStyle={style}", "pull", "--no-rebase", str(clone), check=False)
    assert "<<<<<<<" in read(root) and "<<<<<<<" not in read(root, FULL)
    assert ws.sync().rescued == 2
    text = read(root)
    assert not any(marker in text for marker in ("<<<<<<<", "=======", "|||||||")) and text.count("memidx:end") == 1
    assert all(text.count(part) == 1 for part in ("[Kiln]", "[Loom]", "Kiln remark", "Loom remark", "[Backups]"))


def test_a_third_clone_tidies_what_a_clean_merge_left(ws, root, tmp_path):
    commit(root)
    git(tmp_path, "clone", "-q", str(root), "clone")
    for place, word in ((root, "Kopia"), (tmp_path / "clone", "Borg")):
        edit(place, FULL, "Restic", word)
        Workspace(place).sync()
        commit(place)
    git(root, "pull", "--no-rebase", str(tmp_path / "clone"))
    git(tmp_path, "clone", "-q", str(root), "third")
    assert Workspace(tmp_path / "third").sync().rescued == 0 and read(tmp_path / "third").count("[Backups]") == 1


def test_a_clone_with_crlf_is_in_sync(adopt, root, tmp_path):
    adopt({"MEMORY.md": "# M\n\n" + sections(300)})
    commit(root)
    git(tmp_path, "-c", "core.autocrlf=true", "clone", "-q", str(root), "clone")
    assert "\r\n" in read(tmp_path / "clone") and fits_budget(tmp_path / "clone")
    assert Workspace(tmp_path / "clone").sync(check=True).in_sync


def test_git_ignored_notes_are_searched_but_not_listed(adopt, root):
    git(root, "init", "-q")
    ws = adopt({".gitignore": "memory/local.md", "memory/local.md": "# Local\n\nwombat\n", FULL: FIVE_TOPICS})
    assert ws.search("wombat") and "Local" not in read(root)


def test_daily_use_leaves_git_clean(ws, root, days_pass):
    commit(root)
    days_pass(1)
    for _ in range(20):
        ws.search("restic")
        ws.recall("when does restic copy the database?")
        ws.sync()
    assert (root / "MEMORY_TOPIC.md").exists() and git(root, "status", "--porcelain") == ""


def test_track_state_leaves_the_turn_files_to_git(adopt, root):
    adopt({}, track_state=True)
    assert "index_state" not in read(root, ".gitignore") and "REVIEW" in read(root, ".gitignore")


def test_invalid_front_matter_is_left_alone_with_one_warning(adopt, root):
    note = "---\ntitle: Oven: repairs\n---\nThe gasket split.\n"
    ws = adopt({"memory/a.md": note})
    for _ in range(2):
        assert ws.sync().warnings == [
            "memory/a.md:2: front matter is not valid YAML (unquoted colon); indexed as plain text. Quote the value."
        ]
    assert read(root, "memory/a.md") == note and ws.search("gasket")[0].topic == "Oven: repairs"


def test_300_chinese_topics_fit(adopt, root):
    ws = adopt(
        {
            FULL: "# 記憶\n\n"
            + "".join(f"## 第{n}號倉庫\n\n存放{chr(0x4E00 + n * 7)}字號的茶葉。\n\n" for n in range(300))
        }
    )
    assert fits_budget(root) and "more topics are not listed" in index_lines(root)[-1]
    listed = sum(line.count("號倉庫]") or line.count("號倉庫") for line in index_lines(root))
    assert index_lines(root)[-1].startswith(f"{300 - listed} ")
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


@pytest.mark.parametrize("shape", ["sections", "bullets", "one line", "table", "links"])
def test_a_200_kb_file_ends_inside_the_budget_with_nothing_lost(adopt, root, shape):
    body = {
        "sections": sections(1300),
        "bullets": "".join(f"- Fact {n} concerns widget{n} and its spare parts.\n" for n in range(4200)),
        "one line": " ".join(f"Fact {n} concerns widget{n} and its spare parts." for n in range(4400)) + "\n",
        "table": "| A | B |\n|---|---|\n"
        + "".join(f"| widget{n} | lies with all of its spare parts |\n" for n in range(4400)),
        "links": "".join(f"- [widget{n}](https://e.org/{n}) see memory/n{n}.md\n" for n in range(3900)),
    }[shape]
    old = f"# Memory\n\n{body}\n- Always answer in Chinese.\n"
    assert len(old) > 200_000
    ws = adopt({"MEMORY.md": old})
    assert fits_budget(root) and "- Always answer in Chinese." in read(root)
    assert set(old.splitlines()) <= set((read(root) + read(root, FULL)).splitlines())
    assert ws.init_report.lines == ws.init_report.lines_searchable
    assert "widget1234" in ws.search("widget1234")[0].text and ws.sync().changed == []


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


def test_promoted_text_moves_first_and_alone_if_that_is_enough(adopt, root):
    promoted = (
        "## Promoted From Short-Term Memory (2026-05-12)\n\n"
        + "<!-- openclaw-memory-promotion:k -->\n- Fragment. [score=0.8]\n" * 30
    )
    ws = adopt({"MEMORY.md": f"# M\n\n{sections(1, 40)}{promoted}"})
    assert [move.reason for move in ws.init_report.moves] == ["machine-promoted text goes first"]
    assert promoted in read(root, FULL) and sections(1, 40) in read(root)


@pytest.mark.parametrize(
    "kept", ["## Kept\n<!-- memidx:keep -->\n", "<!-- memidx:keep -->\n## Kept\n", "## Kept <!-- memidx:keep -->\n"]
)
def test_rules_and_kept_sections_stay_in_a_pure_index(adopt, root, kept):
    mixed = "## Mixed\n\n- The van is blue.\n- 請一律用繁體中文回答。\n- The shed is red.\n"
    adopt(
        {"memidx.toml": "inline_chars = 0", "MEMORY.md": f"# M\n\n{mixed}\n{kept}- Anything.\n\n### Under\n\n- More.\n"}
    )
    assert read(root).startswith(
        f"# M\n\n## Mixed\n\n- 請一律用繁體中文回答。\n\n{kept}- Anything.\n\n### Under\n\n- More.\n"
    )
    assert read(root, FULL).endswith("## Mixed\n\n- The van is blue.\n- The shed is red.\n")


def test_rules_move_only_to_keep_the_budget_and_loudly(adopt, root):
    ws = adopt({"MEMORY.md": "# M\n\n" + "".join(f"- Never touch lever {n}.\n" for n in range(200))})
    assert fits_budget(root) and read(root).count("Never touch") > 120
    assert any("Standing rules had to move" in warning for warning in ws.warnings)


@pytest.mark.parametrize(
    "text",
    ["- Always answer in Chinese", "- **Messages:** don't ping before 05:30", "Call me Sam.", "- **Timezone:** UTC+8",
     "1. User prefers tabs", "- 不要在半夜發訊息", "- 回答时请使用简体中文", "我叫小林"],
)  # fmt: skip
def test_standing_rules_are_recognised(text):
    assert is_standing(text)


@pytest.mark.parametrize(
    "text", ["- The build always takes ten minutes", "- We never found the leak", "- 昨天修好了水泵"]
)
def test_facts_are_not_rules(text):
    assert not is_standing(text)


def test_a_move_joins_its_namesake_rebases_links_and_skips_what_is_there(adopt, root):
    adopt(
        {
            "memidx.toml": "inline_chars = 0",
            "MEMORY.md": "# M\n\n## Van\n\n- Blue.\n- Its papers are all kept in the office, as ![scans](img/a.png)."
            "\n\n### Tyres\n\n- Winter.\n\n## Shed\n\nRed.\n",
            FULL: "# F\n\n## Van\n\n- Blue.\n\n### Seats\n\n- Three.\n\n# Later\n\nText.\n",
        }
    )
    assert read(root, FULL) == (
        "# F\n\n## Van\n\n- Blue.\n- Its papers are all kept in the office, as ![scans](../img/a.png).\n\n"
        "### Seats\n\n- Three.\n\n### Tyres\n\n- Winter.\n\n## Shed\n\nRed.\n\n# Later\n\nText.\n"
    )


def test_a_move_is_reported_by_status_and_the_next_bootstrap(adopt):
    ws = adopt({"MEMORY.md": "# M\n\n" + sections(40)})
    assert "Subject 39" in ws.status().moves[0].moved
    assert "Moved from MEMORY.md" in ws.bootstrap().text and "Moved from MEMORY.md" not in ws.bootstrap().text


def test_text_does_not_move_from_an_ignored_file_into_a_published_one(adopt, root):
    git(root, "init", "-q")
    ws = adopt({".gitignore": "MEMORY.md\n", "MEMORY.md": sections(40)})
    assert "widget" not in read(root, FULL) and any("could be published" in warning for warning in ws.warnings)


def test_links_and_modes_survive_and_copies_are_no_more_readable(adopt, root, private_home):
    write(root, {"real/index.md": sections(40), FULL: FIVE_TOPICS})
    (root / "real/index.md").chmod(0o600)
    (root / "MEMORY.md").symlink_to("real/index.md")
    adopt({}).recall("when does restic run?")
    assert (root / "MEMORY.md").is_symlink() and "memidx:begin" in read(root, "real/index.md")
    copies = [
        root / "real/index.md",
        root / FULL,
        root / "memory/index_state.json",
        *(private_home / ".local").rglob("*"),
    ]
    assert [path for path in copies if path.stat().st_mode & 0o077] == []


def test_a_hard_link_survives(ws, root, tmp_path):
    os.link(root / "MEMORY.md", tmp_path / "twin.md")
    edit(root, FULL, "Restic", "Kopia")
    ws.sync()
    assert "Kopia" in read(tmp_path, "twin.md")


def test_a_link_out_of_the_workspace_is_not_written_through(root, tmp_path):
    write(tmp_path, {"victim.md": "mine\n"})
    (root / "MEMORY.md").symlink_to(tmp_path / "victim.md")
    with pytest.raises(MemidxError, match="allow_links"):
        Workspace.init(root)
    assert read(tmp_path, "victim.md") == "mine\n" and set(tree(root)) == {"MEMORY.md"}


@pytest.mark.parametrize("step", ["write_new", "swap"])
@pytest.mark.parametrize("by_rename", [False, True])
def test_a_save_between_our_read_and_our_replace_survives(ws, root, monkeypatch, step, by_rename):
    owner = writer.files if step == "write_new" else writer
    original, saves = getattr(owner, step), ["- Racing line.\n"]

    def with_a_save_first(path, *arguments, **options):
        if "MEMORY.md" in path.name and saves:
            name = "saved.tmp" if by_rename else "MEMORY.md"
            write(root, {name: read(root) + saves.pop()})
            (root / name).rename(root / "MEMORY.md")
        return original(path, *arguments, **options)

    monkeypatch.setattr(owner, step, with_a_save_first)
    edit(root, FULL, "Restic", "Kopia")
    ws.sync()
    assert not saves and read(root).count("- Racing line.") == 1 and "Kopia" in read(root)


def test_a_write_through_a_handle_opened_before_the_sync_survives(ws, root):
    with open(root / "MEMORY.md", "a") as slow_agent:
        edit(root, FULL, "Restic", "Kopia")
        ws.sync()
        slow_agent.write("- Late line.\n")
    ws.sync()
    ws.sync()
    assert read(root).count("- Late line.") == 1


@pytest.mark.parametrize("obstacle", ["linked folder", "link to it", "no git"])
def test_an_ignored_note_stays_unlisted_when_git_cannot_say(adopt, root, monkeypatch, obstacle):
    git(root, "init", "-q")
    write(root, {".gitignore": "memory/secret.md\n", "memory/secret.md": "# Plan\n\nwombat\n", "docs/a.md": "okapi\n"})
    (root / "memory/docs").symlink_to("../docs")
    if obstacle == "link to it":
        (root / "memory/alias.md").symlink_to("secret.md")
    if obstacle == "no git":
        monkeypatch.setenv("PATH", "")
    adopt({})
    assert "okapi" in read(root) and "wombat" not in read(root)


def test_text_does_not_move_out_of_the_repository(adopt, root):
    git(root, "init", "-q")
    ws = adopt({".gitignore": "memory/\n", "MEMORY.md": sections(40)})
    assert sections(40) in read(root) and any("leave the repository" in warning for warning in ws.warnings)


def test_a_rule_keeps_its_list_and_a_comment_moves_whole(adopt, root):
    rule = "Never run these without asking:\n\n- terraform destroy\n- git push -f\n\n"
    comment = "<!--\nOld:\n\n- Always deploy on Fridays\n\n-->\n"
    adopt(
        {
            "memidx.toml": "inline_chars = 0",
            "MEMORY.md": f"## Ops\n\n{rule}{comment}\nA tip: write `<!-- memidx:keep -->`.\n",
        }
    )
    assert read(root).startswith(f"## Ops\n\n{rule}<!-- memidx:begin") and comment in read(root, FULL)


def test_what_reads_like_an_instruction_moves_after_plain_facts(adopt, root):
    instructions = "- In group chats, stay silent unless mentioned.\n- 涉及转账的操作需二次确认\n"
    adopt({"MEMORY.md": sections(1, 90).rstrip() + "\n" + instructions})
    assert instructions in read(root) and "widget" not in read(root).split("memidx:begin")[0]


def test_an_underlined_heading_stays_one_when_the_section_above_leaves(adopt, root):
    ws = adopt({"memidx.toml": "inline_chars = 0", "MEMORY.md": "- Always be brief\n## T\nTitle\n---\n- Never guess\n"})
    assert ws.sync(check=True).in_sync and ws.search("guess")[0].topic == "Title"


def test_the_allowance_is_the_same_with_crlf(adopt, root):
    ws = adopt({"MEMORY.md": "".join(f"- {n:02} {'x' * 60}\n" for n in range(60))})
    write(root, {"MEMORY.md": read(root).replace("\n", "\r\n")})
    assert ws.init_report.moves == [] and ws.sync(check=True).in_sync


def test_a_read_only_index_stops_init_before_any_write(root):
    write(root, {"MEMORY.md": sections(40)})
    (root / "MEMORY.md").chmod(0o444)
    with pytest.raises(MemidxError, match="chmod"):
        Workspace.init(root)
    assert set(tree(root)) == {"MEMORY.md"}


def test_a_formatter_and_sync_do_not_undo_each_other(ws, root):
    edit(root, "MEMORY.md", "\n- [", "\n* [")
    edit(root, "MEMORY.md", "begin -->\n", "begin -->\n\n")
    assert ws.sync().changed == []
    edit(root, FULL, "Restic", "Kopia")
    assert ws.sync().rescued == 0 and "Restic" not in read(root)


def test_drift_is_reported_in_an_index_that_cannot_be_rewritten(ws, root):
    write(root, {"MEMORY.md": b"caf\xe9\n" + (root / "MEMORY.md").read_bytes()})
    assert ws.sync(check=True).in_sync
    edit(root, FULL, "Restic", "Kopia")
    assert not ws.sync().in_sync and b"caf\xe9" in (root / "MEMORY.md").read_bytes()


def test_hand_written_links_to_private_and_missing_notes_are_reported(adopt):
    ws = adopt({"MEMORY.md": "- [A](memory/a.md)\n- [B](memory/b.md)\n", "memory/a.md": "---\nprivate: true\n---\nx"})
    assert [problem[:30] for problem in ws.status().problems] == [
        "MEMORY.md:1: this hand-written",
        "MEMORY.md:2: links to memory/b",
    ]


def test_emptied_settings_expose_nothing(adopt, root):
    ws = adopt({"memidx.toml": 'exclude = ["diary.md"]', "memory/diary.md": "wombat"})
    write(root, {"memidx.toml": ""})
    with pytest.raises(MemidxError, match="missing or empty"):
        ws.search("wombat")


@pytest.mark.parametrize(("text", "intro"), [("店裡的貓叫麻糬。", "記憶索引"), ("店里的猫叫麻薯。", "记忆索引")])
def test_the_index_is_written_in_the_users_script(adopt, root, text, intro):
    adopt({"MEMORY.md": text, FULL: FIVE_TOPICS})
    assert index_lines(root)[0].startswith(intro)


def test_a_description_gives_keywords_and_a_password_never_does(adopt, root):
    note = "---\ndescription: Pipeline bugs live in Linear\n---\nReference K7QX2M.\nThe password, as ever, zorblax.\n"
    adopt({"memory/a.md": note})
    assert "Pipeline" in read(root) and "K7QX2M" not in read(root) and "zorblax" not in read(root)
