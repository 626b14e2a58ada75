"""`init`, `status` and the review page compare memidx with what the host would really load."""

import pytest
from helpers import BACKUPS, FULL, append, edit, memidx, read, sections, write

from indexer import Workspace
from indexer.config.templates import LANGUAGES
from indexer.text.size import estimate_tokens

LARGE = "# Memory\n\n- Always answer briefly.\n\n" + sections(200)


def test_claude_code_loads_200_lines_and_keeps_what_is_recalled(root):
    write(root, {"MEMORY.md": LARGE})
    foretold = Workspace.init(root, dry_run=True).init_report.cost
    ws = Workspace.init(root)
    report = ws.init_report
    assert foretold == report.cost == ws.status().cost == Workspace.init(root).init_report.cost
    assert report.tokens_before == estimate_tokens("".join(LARGE.splitlines(keepends=True)[:200]))
    assert report.tokens_after == report.cost.index + 170 * 30
    assert 0.8 < report.cost.beyond_host / report.cost.notes < 0.85  # 33 of its 200 sections are loaded.
    said = memidx(root, "init").stdout
    assert f"costs {report.tokens_after - report.tokens_before:,} more" in said and "assumes Claude Code" in said


def test_openclaw_loads_20000_characters_and_keeps_nothing(adopt, root):
    cost = adopt({"MEMORY.md": LARGE, "SOUL.md": "Be kind.\n"}).init_report.cost
    assert (cost.host, cost.known_from, cost.recall) == ("openclaw", "layout", 170) and 4990 < cost.alone < 5010
    assert "memidx saves" in memidx(root, "status").stdout


def test_a_connected_host_that_does_not_load_the_file(ws, root):
    memidx(root, "connect", "claude-code")
    assert (ws.status().cost.known_from, ws.status().cost.alone) == ("connected", 0)
    write(root, {"CLAUDE.md": "@MEMORY.md\n"})
    assert ws.status().cost.alone > 0
    memidx(root, "connect", "codex")
    cost = ws.status().cost
    assert (cost.host, cost.alone, cost.beyond_host) == ("codex", 0, cost.notes) and cost.index > 0


def test_the_estimate_is_no_more_than_the_notes_hold(ws, root):
    assert 0 < ws.status().cost.recall < estimate_tokens(read(root, FULL))


def test_a_small_file_is_said_to_gain_nothing(root):
    write(root, {"MEMORY.md": "# 記憶\n\n## 營業\n\n- 每天九點開門。\n"})
    assert "nothing in the notes that Claude Code would not load" in memidx(root, "init").stdout


def test_only_text_that_moved_and_still_exists_counts_for_the_host_alone(adopt, root):
    ws = adopt({"MEMORY.md": sections(20, lines=6), FULL: "## Kiln\n\n" + "It cools slowly. " * 50 + "\n"})
    alone = ws.status().cost.alone
    assert ws.init_report.moves and alone == estimate_tokens(sections(20, lines=6).rstrip())
    append(root, FULL, "\n## Glazes\n\n" + "Celadon is green. " * 50 + "\n")
    assert ws.status().cost.alone == alone
    moved = next(line for line in read(root, FULL).splitlines(keepends=True) if line.startswith("- Fact"))
    edit(root, FULL, moved, "")
    assert ws.status().cost.alone < alone
    edit(root, FULL, "## Glazes", f"## {ws.init_report.moves[0].topic}")
    assert ws.status().cost.alone > alone + 200


def test_recall_is_measured_once_the_log_holds_enough(ws):
    spent = [ws.recall(BACKUPS, f"session {number // 10}").tokens for number in range(29)]
    assert not ws.status().cost.measured
    spent.append(ws.recall("compile the kernel", "session 2").tokens)
    cost = ws.status().cost
    assert (cost.measured, cost.prompts, cost.recall) == (True, 10, round(sum(spent) / 3))


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_review_page_gives_the_same_figures(adopt, tmp_path, language):
    ws = adopt({"MEMORY.md": LARGE, "memidx.toml": f'language = "{language}"\n'})
    ws.review(html=tmp_path / "page.html")
    page, cost = read(tmp_path, "page.html"), ws.status().cost
    assert f"<b>{cost.alone:,}</b>" in page and f"<b>{cost.with_memidx:,}</b>" in page
    assert f"{cost.with_memidx - cost.alone:,}" in page and f"{cost.beyond_host:,}" in page
