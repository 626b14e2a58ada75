import re

import pytest
from helpers import FULL, edit, fits_budget, memidx, memidx_json, read, sections, write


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


def trivia(count):
    return "".join(
        f"- Shelf {n} holds crate {n * 7}, which was counted by the door in the spring.\n" for n in range(count)
    )


def hand_written(root):
    return read(root).split("<!-- memidx:begin")[0]


@pytest.mark.parametrize(
    "thought",
    [
        "1. 讀取訂單\n2. 秤重包裝\n3. 用戶確認\n4. 列印託運單\n",
        "1. Build it:\n\n```\nmake\n```\n\nThat takes a while.\n\n2. Never skip the dry run.\n\n3. Tag the commit.\n",
        "Step 1: weigh the box.\n\n- It sits on the scale.\n\nStep 2: always ask before printing.\n",
        "① 讀取訂單\n\n② 請務必核對地址\n\n③ 列印\n",
        "### Step 1\n\nWeigh the box.\n\n### Step 2\n\nNever print twice.\n",
        "Ports in use\n\n| Port | For |\n|---|---|\n| 80 | The shop |\n| 22 | Keys only. Never open it |\n",
        "The van:\n\n- It is blue.\n- Never lend it out.\n- It has three seats.\n",
    ],
)
def test_a_thought_with_a_rule_in_it_stays_whole_while_trivia_moves(adopt, root, thought):
    adopt({"MEMORY.md": f"# M\n\n## Shipping\n\n{thought}\n## Shelves\n\n{trivia(150)}"})
    assert hand_written(root).strip() == f"# M\n\n## Shipping\n\n{thought}".strip()


def test_no_empty_heading_is_left(adopt, root):
    rules = "## Rules\n\n- Be brief.\n\n## Never push on Fridays\n\n"
    adopt({"MEMORY.md": f"# M\n\n## Later\n\n---\n\n{rules}## Store\n\n### Unused\n\n### Shelves\n\n{trivia(150)}"})
    assert hand_written(root) == f"# M\n\n{rules}"


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("On startup ALWAYS read state.md", True),
        ("Before a release always run the whole suite", True),
        ("At the start of each session, open the task list", True),
        ("Invoices MUST carry the order number", True),
        ("每次啟動先讀 state.md", True),
        ("Never sign for a parcel. " + "The courier then holds us liable for what is in it. " * 12, True),
        ("When it rains the roof always leaks", False),
        ("The flag is `ALWAYS_ON` or `NEVER`", False),
    ],
)
def test_rules_stay_out_of_a_list_that_is_too_long_to(adopt, root, line, stays):
    adopt({"MEMORY.md": f"## Notes\n\n{trivia(75)}- {line}\n{trivia(75)}"})
    assert (line in hand_written(root)) == stays


def test_init_shows_the_result_and_names_the_rules_that_leave(root):
    rules = "".join(f"- Never touch lever {n}.\n" for n in range(200))
    write(root, {"MEMORY.md": f"# M\n\n- The van is blue.\n\n## Levers\n\n{rules}"})
    said = memidx(root, "init", "--dry-run").stdout
    assert "  | - Never touch lever 0." in said and "memidx:keep" in said and "Standing rules stay" not in said
    planned = memidx_json(root, "init", "--dry-run")
    named = [rule for move in memidx_json(root, "init")["moves"] for rule in move["rules"]]
    assert planned["result"] == read(root) and "van" not in hand_written(root)
    assert set(named) == {line[2:] for line in rules.splitlines() if line not in read(root)}
    assert f"  - {named[0]}" in said


def test_a_rule_that_could_never_fit_takes_nothing_else_with_it(adopt, root):
    adopt({"MEMORY.md": f"## Van\n\nIt is blue.\n\n## Rules\n\n```\n{trivia(150)}```\n"})
    assert hand_written(root) == "## Van\n\nIt is blue.\n\n"


def link_lines(root, numbers):
    write(root, {f"memory/n{n}.md": f"# Crate {n}\n\nIt holds gizmo{n}.\n" for n in numbers})
    return "".join(
        f"- [Crate {n}](memory/n{n}.md) — what is in it, where it is kept and who looks after it\n" for n in numbers
    )


def test_old_and_cold_index_lines_go_first(adopt, root, days_pass):
    ws = adopt({"MEMORY.md": link_lines(root, range(100, 185))})
    assert ws.init_report.moves == []
    ws.show("Crate 100", hit=True)
    days_pass(5)
    write(root, {"MEMORY.md": link_lines(root, range(900, 915)) + read(root)})
    ws.sync()
    kept = [int(number) for number in re.findall(r"\[Crate (\d+)", hand_written(root))]
    assert kept[:16] == [*range(900, 915), 100] and kept[16] > 101 and kept[16:] == list(range(kept[16], 185))
    assert fits_budget(root) and len(read(root)) > 7700  # None was cut to make room for a generated line.
    days_pass(60)
    assert ws.sync(check=True).in_sync


def test_what_was_just_added_outstays_old_sections(adopt, root, days_pass):
    ws = adopt({"MEMORY.md": "# M\n\n" + sections(11)})
    assert ws.init_report.moves == []
    days_pass(5)
    added = f"## Stock\n\n{trivia(20)}\n"
    edit(root, "MEMORY.md", "<!-- memidx:begin", added + "<!-- memidx:begin")
    assert ws.sync().moves and added in read(root)


def test_a_section_on_days_long_past_goes_before_an_undated_one(adopt, root):
    adopt({"MEMORY.md": f"## Stock on 2024-03-01\n\n{trivia(25)}\n## Stock\n\n{trivia(35)}"})
    assert hand_written(root).startswith("## Stock\n")


@pytest.mark.parametrize(
    "topic",
    [
        "## Upgrade\n\n### Drain\n\nDrain it.\n\n### Snapshot\n\nNEVER skip it.\n\n### Apply\n\nApply it.\n",
        "## Reseed\n\nThis wipes staging.\n\n1. Drop the tables\n2. Never skip the dump\n\nQA hears of it later.\n",
        f"## Release\n\n### 1. Build\n\nIt is {'very ' * 210}slow.\n\n### 2. Confirm\n\nYou must always ask.\n",
        f"## Release runbook\n\n### Build\n\nIt is {'very ' * 210}slow.\n\n### Confirm\n\nYou must always ask.\n",
    ],
)
def test_a_short_topic_or_a_procedure_of_subheadings_is_not_parted(adopt, root, topic):
    adopt({"MEMORY.md": f"# Memory\n\n{topic}\n{sections(40)}"})
    assert topic in read(root) or topic in read(root, FULL)
