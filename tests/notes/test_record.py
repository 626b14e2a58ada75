from helpers import FULL
from hypothesis import given
from hypothesis import strategies as st

from indexer.entries.admission import clean
from indexer.notes.parse import parse_note
from indexer.notes.record import Field, Fields, Record
from indexer.notes.record_finding import find_records

MARKUP = [
    "<!--",
    "-->",
    "~~",
    "~",
    "\n",
    "<br>",
    "&#60;",
    "```",
    "[",
    " ",
    "## A",
    "- ",
    '"',
    "\\",
    "<!-- memidx id=a -->",
    "x=",
    "茶",
    ",",
    "'",
]
texts = st.lists(st.sampled_from(MARKUP) | st.text(max_size=3), max_size=8).map(lambda pieces: clean("".join(pieces)))


@given(texts, texts, st.booleans())
def test_any_text_reads_back_from_its_line(content, context, struck):
    record = Record(f"{content}a{content}", {"id": "abc"}, struck).changed(context=context, type="fact")
    assert [found.record for found in find_records([record.line()], ())] == [record]
    note = parse_note(FULL, f"# M\n\n## A\n\n{record.line()}\n\n## B\n\nText\n\n```\nx\n```\n", 1200)
    assert [(block.topic, block.id == "abc") for block in note.blocks[1:]] == [("A", True), ("B", False)]


def test_an_escape_for_half_a_character_is_indexed_as_a_question_mark(adopt):
    entry = '- The loom is oak <!-- memidx id=a1 context="\\ud800" -->\n'
    workspace = adopt(
        {"MEMORY.md": "", "memory/a.md": '---\nname: "Kiln \\ud800"\n---\nIt fires.\n', "memory/b.md": entry}
    )
    assert [hit.topic for hit in workspace.search("fires")] == ["Kiln ?"]
    assert [found.record.context for found in find_records([entry.strip()], ())] == ["?"]


def test_a_damaged_entry_is_no_part_of_the_next():
    lines = ["- kiln <!-- memidx id=", "glaze <!-- memidx id=a1 -->"]
    assert [(found.record.content, found.start) for found in find_records(lines, ())] == [("glaze", 1)]


def test_every_field_can_be_set_and_read_by_its_name():
    attributes = {name for name, value in vars(Record).items() if isinstance(value, Field)}
    assert attributes == Fields.__annotations__.keys()
    for name in attributes:
        value = "a" if Fields.__annotations__[name] is str else ["a", "b"]
        assert getattr(Record.new("", **{name: value}), name) == value
