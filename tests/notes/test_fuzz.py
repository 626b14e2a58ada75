"""The parsers, on text made of the marks that they look for.

Seeded and small. `FUZZ_EXAMPLES=5000 pytest tests/test_fuzz.py` tries that many random examples of each.
"""

import codecs
import json
import os
import re
from contextlib import suppress
from dataclasses import fields
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from indexer import clock
from indexer.config.settings import Settings, parse_settings
from indexer.entries import audit, gate
from indexer.errors import MemidxError
from indexer.hosts import json_edit
from indexer.hosts.payloads import read_event
from indexer.imports.formats import read_store
from indexer.language.contradiction import contradiction, rival_words
from indexer.language.extraction import choices, findings
from indexer.notes import links, region
from indexer.notes.front_matter import read_front_matter
from indexer.notes.layout import load_layout
from indexer.notes.parse import bare_lines, parse_note
from indexer.notes.record import Record, find_records
from indexer.notes.statements import statements, whole_units
from indexer.recall.message import read_message
from indexer.recall.results import CurrentTopic
from indexer.recall.state import SharedState, build_shared
from indexer.recall.topic_file import one_line, read_topic, with_topic
from indexer.review.checklist import ACCEPT, Mark, read_marks
from indexer.search.query import query_terms
from indexer.storage.merge import bring_back, revert
from indexer.storage.own_files import load_record
from indexer.sync.page import take_apart
from indexer.text.encoding import decode
from indexer.text.secrets import MASK, mask
from indexer.text.size import split_lines
from indexer.text.spans import COMMENT, FENCED, STRUCK, without_spans
from indexer.transcripts.turns import read_turns

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "0"))
fuzz = settings(
    max_examples=EXAMPLES or 25,
    derandomize=not EXAMPLES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

ODD = [
    *" \n\t\r\0\x0c\x1b\x85\xa0\u2028\u3000\ufeff\u0301İſ²٣３水😀\"'\\",
    " ",
    " ",
    "\n",
    "\n",
    "\r\n",
    "kiln",
    "9" * 20,
]


def soup(marks, most=30):
    """Marks are parted by "¦"."""
    piece = st.sampled_from(marks.split("¦") * 2 + ODD)
    return st.lists(st.one_of(piece, piece.map("{} ".format), st.characters(codec="utf-8")), max_size=most).map("".join)


WORDS = soup(
    "user¦assistant¦2026-01-02T03:04:05Z¦0001-01-01¦cat ¦cd ~¦~¦/¦.md¦&&¦superseded¦forgotten¦\ud800¦cat ~\0.md", 4
)
SCALARS = WORDS | st.sampled_from([None, True, 0, -1, 2, 1.5, 1e10, 1e300, 10**30, float("nan"), float("inf"), ""])
OBJECTS = st.dictionaries(st.sampled_from(["text", "type", "role", "content", "id"]), SCALARS, max_size=2)
VALUES = st.one_of(SCALARS, OBJECTS, st.lists(SCALARS | OBJECTS, max_size=2))


@st.composite
def damaged(draw, samples):
    """One of the samples, with other values in a few of its places."""
    sample = json.loads(json.dumps(draw(st.sampled_from(samples))))

    def places(value):
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    found = list(places(sample))
    for number in draw(st.lists(st.integers(0, len(found) - 1), min_size=1, max_size=3)):
        holder, key = found[number]
        holder[key] = draw(VALUES)
    return sample


markdown = soup(
    "# ¦\n## ¦\n### ¦\n- ¦\n  - ¦\n1. ¦\n> ¦\n    ¦\n```¦\n~~~¦`¦~~¦\n---\n¦\n===\n¦§¦|¦\n| a | b |\n¦|---|---|\n¦:"
    "¦. ¦。¦<!--¦-->¦<!-- memidx ¦id=1¦ at=¦<!-- memidx id=a type=fact -->¦\n<!-- memidx:begin -->\n"
    "¦\n<!-- memidx:end 00000000 -->\n¦\n<!-- memidx:topic:begin -->\n¦\n<<<<<<< a\n¦\n=======\n¦\n>>>>>>> b\n"
    "¦[¦](¦)¦[[¦]: ¦a.md¦../¦#¦%¦&#60;¦[untrusted: contradicts a]¦password: ¦<recalled-notes>¦HEARTBEAT_OK¦2026-01-02"
    f"¦<!-- memidx:keep -->¦{'glaze ' * 30}"
)
speech = soup(
    "I¦we¦My¦use¦prefer¦is¦not¦never¦always¦over¦instead of¦before¦after¦and¦but¦only¦Remember that¦No,"
    "¦from now on¦name"
    "¦Postgres¦MySQL¦vim¦tabs¦port¦version¦every¦May¦March¦pm¦days¦k¦$¦%¦-¦.¦,¦:¦?¦`¦1¦3¦30¦1.2.3"
    "¦2026-01-02¦two¦Ana¦٣ days"
    "¦我¦我们¦用¦是¦不¦喜欢¦记住¦以后¦不对¦先¦再¦而不是¦每¦十¦三¦百¦万¦点¦半¦月¦号¦个¦天¦，¦。¦ﬁ¦ı¦K¦½¦㎏",
    14,
)


@fuzz
@given(markdown, st.sampled_from(["MEMORY.md", "memory/MEMORY_FULL.md", "memory/a.md"]), st.sampled_from(["", "---\n"]))
def test_blocks_lie_within_their_note(text, path, opening):
    for block in parse_note(path, opening + text, 200).blocks:
        assert 1 <= block.start_line <= block.end_line <= len(split_lines(opening + text))
        assert block.text.strip()


@fuzz
@given(soup("\nname: ¦\ntags: ¦\nmetadata:\n  ¦[¦]¦{¦}¦: ¦? ¦- ¦&a¦*a¦!!int¦|¦>¦#¦%¦,¦\\x¦a"))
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
    record = record.changed(context=context, untrusted="b2" * (status == "untrusted"))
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


@fuzz
@given(markdown)
def test_spans_go_as_a_lazy_pattern_would_take_them(text):
    expected = re.sub(r"```.*?```|~~.*?~~|<!--.*?-->", "_", text, flags=re.DOTALL)
    assert without_spans(text, FENCED, STRUCK, COMMENT, filler="_") == expected


@fuzz
@given(st.sets(st.integers(0, 399), max_size=8), st.sets(st.integers(0, 399), max_size=8))
def test_long_files_merge_as_short_ones_do(removed, edited):
    before = [line for n in range(400) for line in (f"line {n}\n", "\n")]
    after = [line for n, line in enumerate(before) if n // 2 not in removed]
    assert bring_back(before, after, [f"line {n}" for n in removed]) == before

    def edit(lines):
        changed = {f"line {n}\n" for n in edited if removed.isdisjoint((n - 1, n, n + 1))}
        return [line.upper() if line in changed else line for line in lines]

    assert revert(before, after, edit(after)) == edit(before)


ENCODINGS = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "gb18030", "cp950", "cp1252"]
MARKS = [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_LE]
encoded = st.builds(str.encode, soup("檢查¦检查¦café", 8), st.sampled_from(ENCODINGS), st.just("replace"))


@fuzz
@given(st.sampled_from(MARKS), st.lists(encoded | st.binary(max_size=20), max_size=3).map(b"".join))
def test_any_bytes_decode_and_a_certain_reading_gives_them_back(mark, body):
    decoded = decode(mark + body)
    assert decoded.text.encode().decode() == decoded.text
    assert decoded.doubt or decoded.encode(decoded.text) == mark + body


toml_values = st.sampled_from(
    """0 1 -1 500 0.5 nan inf true "en" "flat" "../a" "" [] ["a"] [1] [[]] {} {a=1} 2026-01-02 09:00:00
    {a={action="pin",topic="a"}} {a={action="x"}} {a={action="pin",topic="a",time="b"}}""".split()
)
toml_lines = st.builds("{} = {}".format, st.sampled_from([field.name for field in fields(Settings)]), toml_values)


@fuzz
@given(st.lists(toml_lines | soup("[¦]¦=¦.¦budget¦#", 5), max_size=3).map("\n".join))
def test_settings_have_the_right_types_or_are_refused(text):
    with suppress(MemidxError):
        parsed = parse_settings(text.encode())
        for field in fields(Settings):
            assert type(getattr(parsed, field.name)) in (type(field.default), int if field.type is float else None)


@fuzz
@given(soup("\n- [¦x¦-¦]¦`abcdef`¦<!-- 01234567 -->¦\n  - note: ¦備註：¦#"))
def test_a_tick_is_read_whatever_stands_above_it(text):
    marks = read_marks(f"{text}\n- [x] `123abc` **hide** Kiln <!-- 89abcdef -->\n  - Note: old\n".encode())
    assert "\0" in text or marks["123abc"] == Mark(ACCEPT, "89abcdef", "old")
    assert all(re.fullmatch("[0-9a-f]{6}", name) for name in marks)


topic_text = soup("Topic:¦Summary: ¦當前主題：¦**¦# ¦- ¦<!--¦none", 8)


@fuzz
@given(topic_text, soup("Glazes¦:¦#¦-", 4), soup("It fires.¦:¦#", 4), st.sampled_from(["en", "zh-Hant"]))
def test_a_topic_is_read_as_it_was_written(text, name, summary, language):
    current = CurrentTopic(one_line(f"Kiln {name}", 200), one_line(f"Hot {summary}", 300))
    data = text.encode()
    assert read_topic(with_topic(data, current, language)) == (read_topic(data) if decode(data).doubt else current)


STATE = {
    **vars(SharedState(last_hit={"Kiln": "2026-01-02"}, miss_count={"Kiln": 1}, hit_gap={"Kiln": 2})),
    "turns": [{"turn_id": 1, "ts": "2026-01-02T03:04:05Z", "sections_hit": ["Kiln"]}],
}


@fuzz
@given(damaged([STATE]))
def test_a_state_file_of_any_shape_gives_a_state_that_can_be_saved(tmp_path, record):
    (tmp_path / "index_state.json").write_text(json.dumps(record))
    saved = load_record(tmp_path / "index_state.json", build_shared, lambda _: None, tmp_path).encode()
    assert build_shared(json.loads(saved)).encode() == saved


gaps = st.sampled_from(["", "", " ", "\n", "\n  ", "\r\n\t", " // a, }\n", " /* ] */ "])


@st.composite
def json5(draw, opening="{", depth=0):
    def member(key):
        kind = draw(st.sampled_from(["1", '"http://a"', "'b'", *"{[" * (depth < 2)]))
        value = draw(json5(kind, depth + 1)) if kind in "{[" else kind
        return draw(gaps) + f"{key}:{draw(gaps)}" * (opening == "{") + value + draw(gaps)

    members = list(map(member, draw(st.lists(st.sampled_from(['"a"', "b", "'c'"]), unique=True))))
    comma = "," * (bool(members) and draw(st.booleans()))
    return opening + ",".join(members) + comma + draw(gaps) + {"{": "}", "[": "]"}[opening]


def but_for_spaces(text):
    return "".join(text.split())


@fuzz
@given(json5(), st.sampled_from([("new",), ("a",), ("a", "new"), ("b", "c")]))
def test_what_is_added_to_json_can_be_removed(text, place):
    try:
        parent, held = json_edit.value_at(text, place[:-1]), json_edit.value_at(text, place)
    except ValueError as error:
        assert "should be an object" in str(error)
        return
    is_list = isinstance(held, list)
    if parent is not None and (held is None or is_list):
        added = json_edit.add(text, place, "ours", is_list)
        assert json_edit.value_at(added, place) == ([*held, "ours"] if is_list else "ours")
        removed = json_edit.remove(added, place, lambda value: value == "ours", is_list)
        # An empty pair of brackets is opened onto two lines, and stays so.
        assert removed == text if (held if is_list else parent) else but_for_spaces(removed) == but_for_spaces(text)


@fuzz
@given(soup('{¦}¦[¦]¦:¦,¦"a"¦"a":¦1¦//¦/*¦*/', 8).map("{{{}}}".format))
def test_json_is_edited_or_refused(text):
    try:
        added = json_edit.add(text, ("a",), "ours", to_list=True)
    except ValueError as error:
        assert re.search("is not valid JSON|should be", str(error))
    else:
        assert json_edit.value_at(added, ("a",))[-1] == "ours"


CALL = {"command": "cd a && head -n 3 ~/a.md", "file_path": "a.md", "offset": 1, "limit": 2}
ROWS = [
    {"role": "user", "content": "kiln", "timestamp": "2026-01-02T03:04:05Z", "session": "a", "reply": "hot"},
    {"type": "user", "sessionId": "a", "uuid": "b", "message": {"content": [{"text": "kiln"}]}},
    {"type": "assistant", "sessionId": "a", "cwd": "/", "message": {"content": [{"name": "Bash", "input": CALL}]}},
    {"type": "event_msg", "payload": {"thread_id": "a", "item": {"type": "UserMessage", "content": ["kiln"]}}},
    {"type": "event_msg", "payload": {"item": {"type": "CommandExecution", "command": ["cat a.md"], "cwd": "/"}}},
]


@fuzz
@given(st.lists(damaged(ROWS).map(json.dumps) | soup("[¦]¦{¦}", 3), max_size=4))
def test_a_transcript_gives_turns_or_is_refused(tmp_path, rows):
    (tmp_path / "chat.jsonl").write_bytes("\n".join(rows).encode())
    with suppress(MemidxError):
        for turn in read_turns(tmp_path / "chat.jsonl", lambda _: None):
            assert turn.id and turn.session and turn.message.strip()


CONTEXT = {"sessionKey": "agent:main:main", "workspaceDir": "/a", "agentId": "main", "inputProvenance": {"kind": ""}}
PAYLOADS = [
    {"hook_event_name": "UserPromptSubmit", "session_id": "a", "prompt": "kiln", "cwd": "/a"},
    {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": CALL, "cwd": "/a"},
    {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": CALL, "cwd": "/a"},
    {"hook": "after_tool_call", "ctx": CONTEXT, "event": {"toolName": "exec", "params": CALL}},
    {"hook": "agent_end", "ctx": CONTEXT, "event": {"messages": [{"role": "assistant", "content": [{"text": "a"}]}]}},
]


@fuzz
@given(damaged(PAYLOADS), st.sampled_from([None, None, None, 9]))
def test_a_payload_gives_an_event_or_is_refused(tmp_path, record, cut):
    host, payload = "openclaw" if "hook" in record else "codex", json.dumps(record).encode()[:cut]
    if cut:
        with pytest.raises(MemidxError, match="not a JSON object"):
            read_event(host, payload, str(tmp_path))
    else:
        event = read_event(host, payload, str(tmp_path))
        assert all(isinstance(text, str) for text in (event.text, event.session, event.cwd))
        assert all(read.first_line >= 1 and b"\0" not in read.path.encode() for read in event.reads)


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


LOGGED = {"v": 1, "time": "2026", "command": "add", "branch": "main", "agent": "main", "action": "add", "id": "a1"}


@fuzz
@given(st.lists(damaged([LOGGED]).map(json.dumps) | soup("{¦}¦[¦=======", 3), max_size=3))
def test_damage_to_the_audit_log_spares_its_other_lines(tmp_path, lines):
    layout = load_layout(tmp_path)
    path = layout.resolve(layout.audit_file)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes("\n".join([json.dumps({**LOGGED, "id": "sound"}), *lines]).encode())
    with suppress(MemidxError):
        assert "sound" in [logged.event.id for logged in audit.read(layout, lambda _: None)]


dates = st.sampled_from(
    ["2026-01-02", "2026/1/2", "2026年1月2日", "0001-01-01", "9999-12-31", "2026-13-45", "yesterday!"]
)
times = st.sampled_from(["", "T09:00", " 23:59:59", "T09:00:00.000", "T25:61:00.000", "Tea time at 4 "])


@fuzz
@given(dates, times, st.sampled_from(["", "Z", "+14:00", "-14:00"]) | soup("Z¦:¦-¦1", 3))
def test_a_time_is_read_as_a_fine_stamp_or_not_at_all(day, hour, zone):
    if stamp := clock.read_time(day + hour + zone):
        assert datetime.fromisoformat(stamp).isoformat(timespec="milliseconds") == stamp.replace("Z", "+00:00")
        assert clock.read_time(stamp) == stamp


@fuzz
@given(
    soup(
        "password¦token¦密碼¦login: ¦pin¦ is ¦:¦=¦/¦@¦://¦|¦\n|---|\n¦hunter22¦sk-¦AbC1dE2fG3hI4jK5¦4111 ¦1111¦A1"
        "¦ｐ¦.¦*¦`¦-----BEGIN PRIVATE KEY-----¦-----END PRIVATE KEY-----¦curl -u ¦mysql -p¦bearer "
    )
)
def test_masking_keeps_the_lines_and_finds_a_key_in_any_company(text):
    key = "ghp_" + "a1B2" * 9
    masked = mask(f"{text} {key}")
    assert masked.count("\n") == text.count("\n")
    assert key not in masked and MASK in masked


@fuzz
@given(speech)
def test_any_message_can_be_read(message):
    assert all(finding.content.strip() and "\ue000" not in finding.tags for finding in findings(message))
    assert all(typed in message for typed, _ in choices(message))
    assert all(term and weighted.weight > 0 for term, weighted in query_terms(read_message(message).said).items())


@fuzz
@given(speech, speech, speech)
def test_contradiction_goes_both_ways(shared, first, second):
    assert bool(contradiction(shared + first, shared + second)) == bool(contradiction(shared + second, shared + first))
    assert all(isinstance(word, str) for word in rival_words(shared))


@pytest.mark.parametrize(
    "text", ['{"a":"http://a"}', '{"a": 1 /* // */}', '{\n  "a": 1 // b \n}', '{"a": 1, // b\r\n}']
)
def test_only_a_real_comment_keeps_its_line_end_in_json(text):
    added = json_edit.add(text, ("new",), "ours", to_list=False)
    assert json_edit.remove(added, ("new",), "ours".__eq__, from_list=False) == text


def test_json_that_is_nested_too_deeply_is_refused():
    with pytest.raises(ValueError, match="nested too deeply"):
        json_edit.value_at("{a:" + "[" * 3000, ("a",))


@pytest.mark.parametrize("typed", ["2026-01-02T25:61:00.000Z", "2026-13-45T09:00:00.000Z", "yesterday!Tea time at 4Z"])
def test_what_only_has_the_shape_of_a_stamp_is_no_time(typed):
    assert clock.read_time(typed) == ""


def test_digits_of_other_scripts_are_numbers():
    assert contradiction("The timeout is ٣ days", "The timeout is 5 days") == "another number"
    assert contradiction("The timeout is ٣ days", "The timeout is 3 days") == ""


def test_a_name_that_no_file_can_have_is_not_read(tmp_path):
    command = "cat ~\0/a.md; cd ~\ud800; cat /b.md"
    record = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    assert [read.path for read in read_event("codex", json.dumps(record).encode(), str(tmp_path)).reads] == ["/b.md"]
    record = {"hook": "agent_end", "ctx": {"sessionKey": "a", "agentId": "other", "workspaceDir": "a\0"}}
    assert read_event("openclaw", json.dumps(record).encode(), str(tmp_path)).kind == ""


def test_an_escape_for_half_a_character_is_indexed_as_a_question_mark(adopt):
    entry = '- The loom is oak <!-- memidx id=a1 context="\\ud800" -->\n'
    workspace = adopt(
        {"MEMORY.md": "", "memory/a.md": '---\nname: "Kiln \\ud800"\n---\nIt fires.\n', "memory/b.md": entry}
    )
    assert [hit.topic for hit in workspace.search("fires")] == ["Kiln ?"]
    assert [found.record.get("context") for found in find_records([entry.strip()], ())] == ["?"]


def test_a_damaged_entry_is_no_part_of_the_next():
    lines = ["- kiln <!-- memidx id=", "glaze <!-- memidx id=a1 -->"]
    assert [(found.record.content, found.start) for found in find_records(lines, ())] == [("glaze", 1)]
