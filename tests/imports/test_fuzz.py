import json
from contextlib import suppress

from helpers.fuzzing import damaged, fuzz
from hypothesis import given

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
    with suppress(MemidxError):
        for one in read_store(tmp_path / "memory.json")[0]:
            assert one.record.id and len(split_lines(one.record.line())) == 1
