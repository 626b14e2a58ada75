"""The readers of cues, on damaged input."""

import json

from helpers.fuzzing import around, damaged, fuzz, text_of
from hypothesis import assume, given

from indexer.cues.requests import cues_in
from indexer.notes.cue_lines import MOST_CUES, cue_file_text, fit_cues, parse_cue_file
from indexer.search.cue_marks import marks_of

LINE = {"v": 1, "passage": "0123456789ab", "cues": ["a", "b", "c", "d"], "note": "n", "size": 9, "marks": "00a1b2"}
NOISE = text_of('{"id"¦{"cues": [¦}¦]¦"¦: ¦, ¦```')


@fuzz
@given(damaged([LINE]))
def test_a_line_is_either_read_or_kept_as_it_is(value):
    file = parse_cue_file(f"{json.dumps(value)}\n".encode())
    assert len(file.lines) + len(file.unread) == 1
    again = parse_cue_file(cue_file_text(file.lines.values(), file.unread, "\n").encode())
    assert (again.lines, again.unread) == (file.lines, file.unread)
    for line in file.lines.values():
        assert len(marks_of(line)) <= 64 and len(fit_cues(line.cues)) <= MOST_CUES
    assume(file.lines)


@fuzz
@given(around(text_of("word", 3).map(lambda cue: f"\n{json.dumps({'id': 'a', 'cues': [cue]})}\n"), NOISE))
def test_an_object_is_found_in_any_answer(answer):
    assert list(cues_in(answer, {"a"})) == ["a"]
