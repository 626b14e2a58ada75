import json

from helpers.fuzzing import damaged, fuzz
from hypothesis import assume, given, reject

from indexer.errors import MemidxError
from indexer.imports.formats import read_store
from indexer.text.size import split_lines

ENTRY = {
    "id": "a1",
    "type": "fact",
    "content": "kiln",
    "tags": ["a"],
    "status": "live",
    "created": "2026-01-02",
    "source": "user",
    "confidence": "sure",
    "superseded_by": None,
    "access_count": 1,
    "last_accessed": None,
    "memory_class": "semantic",
    "correction_meta": {"wrong_entry_id": "b2", "reason": "a"},
    "fields": {"a": "b"},
}


@fuzz
@given(damaged([{"format": "memidx", "version": 1, "entries": [ENTRY]}, {"entries": [ENTRY, ENTRY]}]))
def test_a_store_gives_records_or_is_refused(tmp_path, store):
    (tmp_path / "memory.json").write_text(json.dumps(store))
    try:
        incoming, _ = read_store(tmp_path / "memory.json")
    except MemidxError as error:
        assert "memory.json" in str(error)
        reject()
    assert len(incoming) == len(store["entries"])
    for one in incoming:
        assert one.record.id and len(split_lines(one.record.line())) == 1
    assume(incoming)
