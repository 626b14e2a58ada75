from datetime import datetime

import pytest
from helpers.fuzzing import fuzz, text_of
from hypothesis import assume, given
from hypothesis import strategies as st

from indexer import clock

dates = st.sampled_from(
    ["2026-01-02", "2026/1/2", "2026年1月2日", "0001-01-01", "9999-12-31", "2026-13-45", "yesterday!"]
)
times = st.sampled_from(["", "T09:00", " 23:59:59", "T09:00:00.000", "T25:61:00.000", "Tea time at 4 "])


@fuzz
@given(dates, times, st.sampled_from(["", "Z", "+14:00", "-14:00"]) | text_of("Z¦:¦-¦1", 3))
def test_a_time_is_read_as_a_millisecond_stamp_or_not_at_all(day, hour, zone):
    stamp = clock.read_time(day + hour + zone)
    assume(stamp)
    assert datetime.fromisoformat(stamp).isoformat(timespec="milliseconds") == stamp.replace("Z", "+00:00")
    assert clock.read_time(stamp) == stamp


@pytest.mark.parametrize("typed", ["2026-01-02T25:61:00.000Z", "2026-13-45T09:00:00.000Z", "yesterday!Tea time at 4Z"])
def test_what_only_has_the_shape_of_a_stamp_is_no_time(typed):
    assert clock.read_time(typed) == ""


@pytest.mark.parametrize("typed", ["2026-01-02 09:00:00.000 CST", "2026-01-02 09:00  CST"])
def test_an_ambiguous_zone_is_not_read_as_utc(typed):
    assert clock.read_time(typed) == ""
