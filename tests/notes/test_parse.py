import pytest

from indexer.notes.links import rebase
from indexer.notes.model import is_bare_date
from indexer.notes.parse import parse_note

FULL = "memory/MEMORY_FULL.md"


def blocks(text, path=FULL):
    return [block for block in parse_note(path, text, 1200).blocks if block.kind != "label"]


def topics(text, path=FULL):
    return [(block.topic, block.text) for block in blocks(text, path)]


def test_topics_are_h2s_under_the_title_and_later_h1s():
    text = "# Title\n\nintro\n\n## A\n\none\n\n### Deep\n\ntwo\n\n# B\n\n## Part\n\nthree\n"
    assert topics(text) == [("Title", "intro"), ("A", "one"), ("A", "two"), ("B", "three")]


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
    assert topics(text, "memory/file name.md") == [(name, "x")]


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
    assert topics(f"# T\n\n## A\n\n{trap}\n\n## B\n\nfound\n\n```sh\ncode\n```\n")[-1][0] == "B"


def test_what_is_and_is_not_a_heading():
    text = "# T\n\n##標題\none\n#12 ticket\n#tag #two\n```\n## code\n```\nA sentence.\n---\nSetext\n---\ntwo\n"
    assert [name for name, _ in topics(text)] == ["標題", "標題", "標題"]
    assert topics("# T\n\nSetext\n------\ntwo\n") == [("Setext", "two")]


def test_text_between_two_rules_is_not_front_matter():
    assert "Just a remark." in [text for _, text in topics("---\nJust a remark.\n---\nbody\n")]


def test_yaml_aliases_are_refused():
    note = parse_note("memory/a.md", "---\na: &a [x, x]\nb: [*a, *a]\n---\nbody\n", 1200)
    assert "aliases are not allowed" in note.warnings[0]


@pytest.mark.parametrize(
    "header",
    [
        "---\nprivate: true\n---\n",
        "---\nPrivate: Yes # mine\n---\n",
        "---\nname: a: b\nprivate: true\n---\n",
        "---\nmetadata:\n  private: true\n---\n",
        "\n---\nprivate: true\n---\n",
        "---\nprivate:true\n",
        "# Title\n\n----\nprivate: true\n----\n",
        "+++\nprivate = true\n+++\n",
        "---\n{name: a, private: true}\n---\n",
        "---\r\nprivate: 'true'\r\n---\r\n",
    ],
)
def test_private_holds_however_it_is_written(header):
    assert parse_note("memory/a.md", header + "body\n", 1200).blocks == []


def test_private_false_is_not_private():
    assert topics("---\nprivate: false\n---\nbody\n", "memory/a.md") == [("a", "body")]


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


def test_only_relative_links_outside_code_are_rebased():
    lines = ["[a](memory/a.md#x) ![b](img/b.png) [c](https://e.org/c) [d](#d) `[e](e.md)`\n", "[r]: ../r.md\n"]
    code = ["\n", "    call[name](./event)\n", "\n", "[Deadline]: 2026/03/01\n", "\n", "handlers[name](event)\n"]
    assert rebase(code, "MEMORY.md", FULL) == code
    moved = rebase(lines, "MEMORY.md", FULL)
    assert moved == ["[a](a.md#x) ![b](../img/b.png) [c](https://e.org/c) [d](#d) `[e](e.md)`\n", "[r]: ../../r.md\n"]
    assert rebase(moved, FULL, "MEMORY.md") == lines
