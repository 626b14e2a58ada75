import pytest
from helpers import FULL, fits_budget, read, sections, write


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
