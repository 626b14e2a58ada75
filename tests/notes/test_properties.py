from helpers import FULL
from helpers.documents import WORDS, documents, seeded
from hypothesis import given
from hypothesis import strategies as st

from indexer.notes.parse import parse_note
from indexer.text.size import split_lines, width


@seeded(600)
@given(documents, st.sampled_from(["MEMORY.md", FULL, "memory/a.md"]))
def test_blocks_cover_their_file(text, path):
    blocks = parse_note(path, text, 200).blocks
    for number, line in enumerate(split_lines(text), 1):
        covering = " ".join(block.text for block in blocks if block.start_line <= number <= block.end_line)
        headings = " ".join(f"{b.topic} {b.subheadings} {b.context}" for b in blocks if b.start_line > number)
        assert all(word in (covering or headings) for word in WORDS if word in line), line
    for block in blocks:
        assert width(block.text) <= 200
        assert block.text.split("\n")[-1].strip() in split_lines(text)[block.end_line - 1]
