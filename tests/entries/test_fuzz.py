import json

from helpers.fuzzing import damaged, fuzz, text_of
from hypothesis import assume, given, reject
from hypothesis import strategies as st

from indexer.entries import audit
from indexer.errors import NewerFormat
from indexer.notes.layout import load_layout

LOGGED = {"v": 1, "time": "2026", "command": "add", "branch": "main", "agent": "main", "action": "add", "id": "a1"}


@fuzz
@given(st.lists(damaged([LOGGED]).map(json.dumps) | text_of("{¦}¦[¦=======", 3), min_size=1, max_size=3))
def test_damage_to_the_audit_log_spares_its_other_lines(tmp_path, lines):
    layout = load_layout(tmp_path)
    path = layout.resolve(layout.audit_file)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes("\n".join([json.dumps({**LOGGED, "id": "sound"}), *lines]).encode())
    warnings = []
    try:
        logged = audit.read(layout, warnings.append)
    except NewerFormat:
        reject()
    assert "sound" in [line.event.id for line in logged]
    assume(warnings)
