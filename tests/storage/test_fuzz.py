from helpers.fuzzing import fuzz
from hypothesis import given
from hypothesis import strategies as st

from indexer.storage.merge import bring_back, revert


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
