import re

from helpers.fuzzing import fuzz, text_of
from hypothesis import given

from indexer.review.checklist import ACCEPT, Mark, read_marks


@fuzz
@given(text_of("\n- [¦x¦-¦]¦`abcdef`¦<!-- 01234567 -->¦\n  - note: ¦備註：¦#"))
def test_a_tick_is_read_whatever_stands_above_it(text):
    marks = read_marks(f"{text}\n- [x] `123abc` **hide** Kiln <!-- 89abcdef -->\n  - Note: old\n".encode())
    assert "\0" in text or marks["123abc"] == Mark(ACCEPT, "89abcdef", "old")
    assert all(re.fullmatch("[0-9a-f]{6}", name) for name in marks)
