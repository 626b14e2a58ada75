"""Text that is struck out or labelled as superseded is searched, and never recalled."""

import pytest
from helpers import FULL, edit, memidx, read, write

from indexer.notes.host_text import prose


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("We bank with ~~Alder~~ Birch.", "We bank with Birch."),
        ("a <del>b</del> c <S>d</S>", "a c"),
        ("- one\n- [x] ~~two\n  lines~~\n- three", "- one\n\n\n- three"),
        ("- [superseded] Alder\n  - sort code 11\n- Birch", "\n\n- Birch"),
        ("1. Alder (obsolete)\n2. Birch", "\n2. Birch"),
        ("- Alder (superseded by Birch)", ""),
        ("- **Outdated:** Alder", ""),
        ("- 【已作廢】舊帳號\n- 新帳號\n- 舊密碼（已过时）", "\n- 新帳號\n"),
        ("[OBSOLETE] Alder\nis our bank.\n\nBirch", "\n\n\nBirch"),
    ],
)
def test_retired_text_leaves_its_lines_empty(text, left):
    assert prose(text) == left


@pytest.mark.parametrize(
    "text",
    [
        *("- `open()` is deprecated, use `load()`", "- `open()` (deprecated)", "- Obsolete parts go in the red bin"),
        *("- Alder was superseded by Birch", "- [Obsolete](old.md) lists them", "- 作廢的發票要留著"),
        *("Type `~~a~~` or ``<s>`b`</s>``", "```\n~~a~~\n- [obsolete] b\n```", "~~~\na\n~~~", "about ~5 to ~7"),
        *("~~ a ~~", "~~a\n\nb~~", "<s>unclosed", "<span>a</span>"),
        *("- `open()` [deprecated]", "- `--fast` (obsolete)", "Prompts start with <s> and end with </s>."),
    ],
)
def test_a_mere_use_of_the_words_or_marks_stays(text):
    assert prose(text) == text


@pytest.mark.parametrize(
    "note",
    [
        "---\nstatus: superseded\n---\nThe ferry leaves from Oban.\n",
        "---\nsuperseded-by: boats.md\n---\nThe ferry leaves from Oban.\n",
        "# Boats\n\n**Status:** Superseded by 0007\n\n## Decision\n\nThe ferry leaves from Oban.\n",
        "# Boats\n\n## Status\n\nDeprecated\n\n## Decision\n\nThe ferry leaves from Oban.\n",
        "## Boats [superseded]\n\n### Summer\n\nThe ferry leaves from Oban.\n",
        "## 船班（已作廢）\n\nThe ferry leaves from Oban.\n",
        "## ~~Boats~~\n\nThe ferry leaves from Oban.\n",
        "- ~~The ferry leaves from Oban.~~\n",
        "- ~~The ferry leaves from Oban.~~\n- The ferry takes bicycles.\n",
    ],
)
def test_retired_text_is_searched_last_and_never_recalled(adopt, note):
    ws = adopt({"memory/old.md": note, FULL: "## Travel\n\nSince May the island ferry leaves from Mallaig pier.\n"})
    recalled = ws.recall("where does the ferry leave from?").text
    assert "Mallaig" in recalled and "Oban" not in recalled
    assert ws.recall("what about Oban?", session="other").text == ""
    assert "Mallaig" in ws.search("ferry leaves")[0].text
    assert ["Oban" in hit.text for hit in ws.search("Oban")] == [True]


def test_a_label_ends_with_its_section_and_can_be_taken_off(adopt, root):
    ws = adopt(
        {FULL: "## Boats (obsolete)\n\nThe ferry leaves from Oban.\n\n## Buses\n\nThe coach stops at Tyndrum.\n"}
    )
    assert "Tyndrum" in ws.recall("where does the coach stop?").text
    edit(root, FULL, " (obsolete)", "")
    assert "Oban" in ws.recall("where does the ferry leave from?").text


def test_a_partly_retired_block_is_one_block(adopt):
    ws = adopt({FULL: "## Bank\n\nWe bank with ~~Alder~~ Birch.\n"})
    (hit,) = ws.search("alder birch")
    assert ws.show("Bank") == ws.show(hit.id) and len(ws.show("Bank")) == 1


def test_init_still_finds_every_line(root):
    lines = ["## Bank", "- [superseded] Alder", "  - sortcode eleven", "- Birch ~~since", "  wintertime", "  ended~~"]
    write(root, {"MEMORY.md": "\n".join(lines) + "\n"})
    assert "6 kept, 6 searchable" in memidx(root, "init").stdout


@pytest.mark.parametrize("top", ["## Error: out of date\n", "## Build server\n\nStatus: outdated, needs an upgrade\n"])
def test_a_note_on_something_stale_still_holds(adopt, top):
    ws = adopt({FULL: f"{top}\nRegenerate the lockfile with pnpm dedupe.\n"})
    assert "pnpm" in ws.recall("how do I regenerate the lockfile?").text


def test_a_struck_word_of_a_heading_stays_struck_and_recalls_nothing(adopt, root):
    ws = adopt({FULL: "## Deploy to ~~Heroku~~ Fly\n\nThe release command migrates the database first.\n"})
    assert ws.recall("what about Heroku?").text == ""
    assert "Deploy to ~~Heroku~~ Fly" in ws.recall("does the release command migrate?").text
    assert "[Deploy to ~~Heroku~~ Fly](" in read(root)
