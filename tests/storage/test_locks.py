import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer.errors import BusyError
from indexer.storage import locks


def test_a_queue_waits_for_as_long_as_it_moves(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_LONG_WAIT", 0.1)

    def take_a_turn(number):
        with locks.locked(tmp_path / "lock", 1.0, "working"):
            time.sleep(0.2)
        return number

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(take_a_turn, range(8))) == list(range(8))
    with locks.locked(tmp_path / "lock", 1.0, ""), pytest.raises(BusyError), locks.locked(tmp_path / "lock", 0.1, ""):
        pass
