from dataclasses import fields

from helpers.fuzzing import fuzz, text_of
from hypothesis import given, reject
from hypothesis import strategies as st

from indexer.config.settings import Settings, parse_settings
from indexer.errors import MemidxError

toml_values = st.sampled_from(
    """0 1 -1 500 0.5 nan inf true "en" "flat" "../a" "" [] ["a"] [1] [[]] {} {a=1} 2026-01-02 09:00:00
    {a={action="pin",topic="a"}} {a={action="x"}} {a={action="pin",topic="a",time="b"}}""".split()
)
toml_lines = st.builds("{} = {}".format, st.sampled_from([field.name for field in fields(Settings)]), toml_values)


sound_lines = st.sampled_from(
    ["budget = 500", "Minor-Share = 1", "dominant_share = 0.5", "notice = false", 'exclude = "a"', 'include = ["a"]']
)


@fuzz
@given(
    st.lists(sound_lines, min_size=1, max_size=2, unique=True),
    st.lists(toml_lines | text_of("[¦]¦=¦.¦budget¦#", 5), max_size=2),
)
def test_settings_have_the_right_types_or_are_refused(sound, others):
    try:
        parsed = parse_settings("\n".join(sound + others).encode())
    except MemidxError as error:
        assert others and "memidx.toml" in str(error)
        reject()
    assert parsed != Settings()
    for field in fields(Settings):
        assert type(getattr(parsed, field.name)) in (type(field.default), int if field.type is float else None)
