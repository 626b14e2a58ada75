import json
import re

import pytest
from helpers.fuzzing import TOOL_CALL, damaged, fuzz, text_of
from hypothesis import assume, given, reject
from hypothesis import strategies as st

from indexer.adapters import json_edit
from indexer.adapters.table import read_event
from indexer.errors import MemidxError

gaps = st.sampled_from(["", "", " ", "\n", "\n  ", "\r\n\t", " // a, }\n", " /* ] */ "])


@st.composite
def json5(draw, opening="{", depth=0):
    def member(key):
        scalars = ["1", '"http://a"', "'b'"]
        kind = draw(st.sampled_from([*scalars, "{", "["] if depth < 2 else scalars))
        value = draw(json5(kind, depth + 1)) if kind in "{[" else kind
        label = f"{key}:{draw(gaps)}" if opening == "{" else ""
        return draw(gaps) + label + value + draw(gaps)

    members = list(map(member, draw(st.lists(st.sampled_from(['"a"', "b", "'c'"]), unique=True))))
    comma = "," if members and draw(st.booleans()) else ""
    return opening + ",".join(members) + comma + draw(gaps) + {"{": "}", "[": "]"}[opening]


@st.composite
def json5_with_a_mark(draw):
    text = draw(json5())
    place = draw(st.integers(1, len(text) - 1))
    return text[:place] + draw(st.sampled_from([*"{}[]:,1 \n", '"a"', "//", "/*", "*/", "/**/"])) + text[place:]


def without_spaces(text):
    return "".join(text.split())


@fuzz
@given(json5(), st.sampled_from([("new",), ("a",), ("a", "new"), ("b", "c")]))
def test_what_is_added_to_json_can_be_removed(text, place):
    try:
        parent, held = json_edit.value_at(text, place[:-1]), json_edit.value_at(text, place)
    except ValueError as error:
        assert "should be an object" in str(error)
        reject()
    is_list = isinstance(held, list)
    assume(parent is not None and (held is None or is_list))
    added = json_edit.add(text, place, "ours", is_list)
    assert json_edit.value_at(added, place) == ([*held, "ours"] if is_list else "ours")
    removed = json_edit.remove(added, place, lambda value: value == "ours", is_list)
    # An empty pair of brackets is opened onto two lines, and stays so.
    assert removed == text if (held if is_list else parent) else without_spaces(removed) == without_spaces(text)


@fuzz
@given(text_of('{¦}¦[¦]¦:¦,¦"a"¦"a":¦1¦//¦/*¦*/', 8).map("{{{}}}".format) | json5_with_a_mark())
def test_json_is_edited_or_refused(text):
    try:
        added = json_edit.add(text, ("a",), "ours", to_list=True)
    except ValueError as error:
        assert re.search("is not valid JSON|should be", str(error))
        reject()
    assert json_edit.value_at(added, ("a",)) == [*(json_edit.value_at(text, ("a",)) or []), "ours"]


CONTEXT = {"sessionKey": "agent:main:main", "workspaceDir": "/a", "agentId": "main", "inputProvenance": {"kind": ""}}
PAYLOADS = [
    {"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": "kiln", "cwd": "/a"},
    {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": TOOL_CALL, "cwd": "/a"},
    {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": TOOL_CALL, "cwd": "/a"},
    {"hook": "after_tool_call", "ctx": CONTEXT, "event": {"toolName": "exec", "params": TOOL_CALL}},
    {"hook": "agent_end", "ctx": CONTEXT, "event": {"messages": [{"role": "assistant", "content": [{"text": "a"}]}]}},
]


@fuzz
@given(damaged(PAYLOADS))
def test_a_payload_gives_an_event_or_is_refused(tmp_path, record):
    host, payload = "openclaw" if "hook" in record else "codex", json.dumps(record).encode()
    with pytest.raises(MemidxError, match="not a JSON object"):
        read_event(host, payload[:9], str(tmp_path))
    event = read_event(host, payload, str(tmp_path))
    assert all(isinstance(text, str) for text in (event.text, event.session, event.cwd))
    assert all(read.first_line >= 1 and b"\0" not in read.path.encode() for read in event.reads)
    assume(event.reads)
