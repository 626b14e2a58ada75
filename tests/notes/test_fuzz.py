"""The parsers of notes, on random text."""

import re

from helpers.fuzzing import around, fuzz, markdown, text_of
from hypothesis import assume, given
from hypothesis import strategies as st

from indexer.entries import admission
from indexer.notes import links, region
from indexer.notes.front_matter import read_front_matter
from indexer.notes.parse import bare_lines, parse_note
from indexer.notes.record import Record
from indexer.notes.record_finding import find_records
from indexer.notes.statements import statements, whole_units
from indexer.sync.page import take_apart
from indexer.text.size import split_lines


@fuzz
@given(markdown, st.sampled_from(["MEMORY.md", "memory/MEMORY_FULL.md", "memory/a.md"]), st.sampled_from(["", "---\n"]))
def test_blocks_lie_within_their_note(text, path, opening):
    blocks = parse_note(path, opening + text, 200).blocks
    for block in blocks:
        assert 1 <= block.start_line <= block.end_line <= len(split_lines(opening + text))
        assert block.text.strip()
    assume(blocks)


@fuzz
@given(text_of("\nname: ¦\ntags: ¦\nmetadata:\n  ¦[¦]¦{¦}¦: ¦? ¦- ¦&a¦*a¦!!int¦|¦>¦#¦%¦,¦\\x¦a"))
def test_front_matter_gives_strings_and_stays_private(header):
    found = read_front_matter(split_lines(f"---\nprivate: true\n{header}\n---\nBody\n"))
    assert found.private
    assert all(isinstance(value, str) for value in found.values.values())
    assume(len(found.values) > 1)


regions = st.builds(
    "\n<!-- memidx:{0}begin -->\n{1}\n<!-- memidx:{0}end 00000000 -->\n".format,
    st.sampled_from(["", "topic:"]),
    markdown,
)


@fuzz
@given(st.lists(markdown | regions, min_size=1, max_size=3).map("".join))
def test_regions_do_not_overlap_and_a_page_keeps_the_lines_outside(text):
    lines = bare_lines(text)
    inside = [number for found in region.find_regions(lines) for number in range(found.start, found.end)]
    assert inside == sorted(set(inside))
    kept = iter(take_apart(text, set).lines)
    assert all(line in kept for number, line in enumerate(split_lines(text)) if number not in inside)
    assume(inside)


@fuzz
@given(
    markdown.map(admission.clean).filter(bool),
    markdown.map(admission.clean),
    st.sampled_from(["", "struck", "untrusted"]),
)
def test_a_record_is_read_as_it_was_written(content, context, status):
    record = Record(content, {"id": "a1"}, status == "struck")
    record = record.changed(context=context, contradicts=["b2"] if status == "untrusted" else [])
    assert [found.record for found in find_records(bare_lines(record.line()), ())] == [record]


@fuzz
@given(markdown.map(lambda text: "\n".join(bare_lines(text))))
def test_statements_follow_each_other_within_their_units(text):
    position = 0
    for one in statements(text):
        assert max(position, one.unit_start) <= one.start < one.end <= one.unit_end <= len(text)
        position = one.end
    assert all(unit and "\n" not in unit for unit in whole_units(text))
    assume(position)


@fuzz
@given(around(st.sampled_from(["[a](a.md)", "\n- [a](../a.md#b)", "[a](<memory/a.md>) ![b](b.png)"]), markdown))
def test_links_are_found_in_their_lines_and_rebased_in_place(text):
    lines = bare_lines(text)
    linked = [lines[number] for number, _ in links.linked_notes(lines)]
    assert all("](" in re.sub("`[^`]*`", "", line) or "](" in line for line in linked)
    assert all("\n" not in links.pointer_target(line) or "%" in line for line in lines)
    rebased = links.rebase(lines, "MEMORY.md", "memory/MEMORY_FULL.md")
    for old, new in zip(lines, rebased, strict=True):
        assert old == new or re.search(r"\]\(|\]:", old)
    assume(linked and rebased != lines)
