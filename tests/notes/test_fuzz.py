"""The parsers of notes, on random text."""

import re

from helpers.fuzzing import fuzz, markdown, text_of
from hypothesis import given
from hypothesis import strategies as st

from indexer.entries import gate
from indexer.notes import links, region
from indexer.notes.front_matter import read_front_matter
from indexer.notes.parse import bare_lines, parse_note
from indexer.notes.record import Record, find_records
from indexer.notes.statements import statements, whole_units
from indexer.sync.page import take_apart
from indexer.text.size import split_lines


@fuzz
@given(markdown, st.sampled_from(["MEMORY.md", "memory/MEMORY_FULL.md", "memory/a.md"]), st.sampled_from(["", "---\n"]))
def test_blocks_lie_within_their_note(text, path, opening):
    for block in parse_note(path, opening + text, 200).blocks:
        assert 1 <= block.start_line <= block.end_line <= len(split_lines(opening + text))
        assert block.text.strip()


@fuzz
@given(text_of("\nname: ¦\ntags: ¦\nmetadata:\n  ¦[¦]¦{¦}¦: ¦? ¦- ¦&a¦*a¦!!int¦|¦>¦#¦%¦,¦\\x¦a"))
def test_front_matter_gives_strings_and_stays_private(header):
    found = read_front_matter(split_lines(f"---\nprivate: true\n{header}\n---\nBody\n"))
    assert found.private
    assert all(isinstance(value, str) for value in found.values.values())


@fuzz
@given(markdown)
def test_regions_do_not_overlap_and_a_page_keeps_the_lines_outside(text):
    lines = bare_lines(text)
    inside = [number for found in region.find_regions(lines) for number in range(found.start, found.end)]
    assert inside == sorted(set(inside))
    kept = iter(take_apart(text, set).lines)
    assert all(line in kept for number, line in enumerate(split_lines(text)) if number not in inside)


@fuzz
@given(markdown.map(gate.clean).filter(bool), markdown.map(gate.clean), st.sampled_from(["", "struck", "untrusted"]))
def test_a_record_is_read_as_it_was_written(content, context, status):
    record = Record(content, {"id": "a1"}, status == "struck")
    record = record.changed(context=context, untrusted="b2" if status == "untrusted" else "")
    assert [found.record for found in find_records(bare_lines(record.line()), ())] == [record]


@fuzz
@given(markdown.map(lambda text: "\n".join(bare_lines(text))))
def test_statements_follow_each_other_within_their_units(text):
    position = 0
    for one in statements(text):
        assert max(position, one.unit_start) <= one.start < one.end <= one.unit_end <= len(text)
        position = one.end
    assert all(unit and "\n" not in unit for unit in whole_units(text))


@fuzz
@given(markdown)
def test_links_are_found_in_their_lines_and_rebased_in_place(text):
    lines = bare_lines(text)
    assert all("](" in re.sub("`[^`]*`", "", lines[n]) or "](" in lines[n] for n, _ in links.linked_notes(lines))
    assert all("\n" not in links.pointer_target(line) or "%" in line for line in lines)
    for old, new in zip(lines, links.rebase(lines, "MEMORY.md", "memory/MEMORY_FULL.md"), strict=True):
        assert old == new or re.search(r"\]\(|\]:", old)
