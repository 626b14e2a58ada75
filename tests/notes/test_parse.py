import pytest
from helpers.notes import blocks, texts_by_topic

from indexer.notes.model import is_bare_date


def test_topics_are_h2s_under_the_title_and_later_h1s():
    text = "# Title\n\nintro\n\n## A\n\none\n\n### Deep\n\ntwo\n\n# B\n\n## Part\n\nthree\n"
    assert texts_by_topic(text) == [("Title", "intro"), ("A", "one"), ("A", "two"), ("B", "three")]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("---\nname: From header\n---\n# H1\n\n## H2\n\nx\n", "From header"),
        ("---\nTitle: 1.10\non: x\ncontent: y\n---\nx\n", "1.10"),
        ("# **Bold** [link](a.md)\n\n## H2\n\nx\n", "Bold link"),
        ("x\n", "file name"),
    ],
)
def test_any_other_note_is_one_topic(text, name):
    assert texts_by_topic(text, "memory/file name.md") == [(name, "x")]


@pytest.mark.parametrize(
    "trap",
    [
        "```sh\nnever closed",
        "<div>\nnever closed",
        "<!-- never closed",
        "".join(f"{'  ' * n}- deep\n" for n in range(150)),
    ],
)
def test_nothing_swallows_a_later_heading(trap):
    assert texts_by_topic(f"# T\n\n## A\n\n{trap}\n\n## B\n\nfound\n\n```sh\ncode\n```\n")[-1][0] == "B"


def test_what_is_and_is_not_a_heading():
    text = "# T\n\n##標題\none\n#12 ticket\n#tag #two\n```\n## code\n```\nA sentence.\n---\nSetext\n---\ntwo\n"
    assert [name for name, _ in texts_by_topic(text)] == ["標題", "標題", "標題"]
    assert texts_by_topic("# T\n\nSetext\n------\ntwo\n") == [("Setext", "two")]


def test_every_piece_of_a_table_has_its_header():
    header = "| Part | Shelf |\n|---|---|\n"
    pieces = blocks("## Stock\n\n" + header + "".join(f"| part number {n} | {n} |\n" for n in range(300)))
    assert len(pieces) > 3 and all(piece.text.startswith(header) for piece in pieces)
    assert pieces[1].start_line == pieces[0].end_line + 1


def test_an_id_does_not_depend_on_position():
    assert blocks("## A\n\nfact\n")[0].id == blocks("## B\n\nother\n\n## A\n\nfact\n")[1].id


def test_an_edit_in_a_long_section_changes_few_blocks():
    lines = [f"- Fact number {n} about the long section.\n" for n in range(2000)]
    before = {block.id for block in blocks("## A\n\n" + "".join(lines))}
    lines.insert(3, "- A new line near the top.\n")
    assert len({block.id for block in blocks("## A\n\n" + "".join(lines))} - before) <= 3 < len(before) / 10


def test_a_private_key_longer_than_a_block_is_masked_whole():
    key = "-----BEGIN PRIVATE KEY-----\n" + ("a" * 64 + "\n") * 50 + "-----END PRIVATE KEY-----\n"
    found = blocks(f"## A\n\n{key}\n## B\n\nafter\n")
    assert [block.text for block in found] == ["[secret]", "after"] and found[1].start_line == 58


@pytest.mark.parametrize("name", ["2026-03-08", "2026年3月8日 週日", "Sunday, March 8th, 2026", "Daily log 2026-03-08"])
def test_bare_dates(name):
    assert is_bare_date(name) and not is_bare_date(f"{name} oven repair")
