import json

from helpers.fuzzing import damaged, fuzz, text_of
from hypothesis import assume, given
from hypothesis import strategies as st

from indexer.recall.results import CurrentTopic
from indexer.recall.state import SharedState, build_shared
from indexer.recall.topic_file import one_line, read_topic, with_topic
from indexer.storage.own_files import load_record
from indexer.text.encoding import decode

topic_text = text_of("Topic:¦Summary: ¦當前主題：¦**¦# ¦- ¦<!--¦none", 8)


@fuzz
@given(topic_text, text_of("Glazes¦:¦#¦-", 4), text_of("It fires.¦:¦#", 4), st.sampled_from(["en", "zh-Hant"]))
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
    warnings = []
    saved = load_record(tmp_path / "index_state.json", build_shared, warnings.append, tmp_path).encode()
    assert build_shared(json.loads(saved)).encode() == saved
    assume(not warnings)  # After a warning, the state is an empty one.
