import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.adapters import json_edit

values = st.recursive(
    st.integers() | st.text('a/"*', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
)


@settings(derandomize=True, database=None, deadline=None)
@given(st.dictionaries(st.sampled_from("abc"), values), st.lists(values, max_size=2), st.sampled_from([None, 2]))
def test_splicing_json_changes_only_its_place(record, items, indent):
    text = json.dumps({"list": items, **record}, indent=indent)
    added = json_edit.add(json_edit.add(text, ("list",), "ours", True), ("new", "deep"), "ours", False)
    assert json.loads(added) == {**record, "list": [*items, "ours"], "new": {"deep": "ours"}}
    removed = json_edit.remove(json_edit.remove(added, ("list",), lambda v: v == "ours", True), ("new",), bool, False)
    assert json.loads(removed) == json.loads(text)


@pytest.mark.parametrize(
    "text", ['{"a":"http://a"}', '{"a": 1 /* // */}', '{\n  "a": 1 // b \n}', '{"a": 1, // b\r\n}']
)
def test_only_a_real_comment_keeps_its_line_end_in_json(text):
    added = json_edit.add(text, ("new",), "ours", to_list=False)
    assert json_edit.remove(added, ("new",), "ours".__eq__, from_list=False) == text


def test_json_that_is_nested_too_deeply_is_refused():
    with pytest.raises(ValueError, match="nested too deeply"):
        json_edit.value_at("{a:" + "[" * 3000, ("a",))
