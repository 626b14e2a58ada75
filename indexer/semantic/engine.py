"""Holds the model and the vectors of a workspace's blocks, and says which blocks are nearest to a text."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy

from indexer.config.folders import state_folder
from indexer.search.meaning import Near, Nearness, is_cjk
from indexer.semantic import vectors
from indexer.semantic.model import Model
from indexer.storage import own_files

Texts = Mapping[str, tuple[str, str]]  # By key, a block's heading and text.

_BLOCKS_AT_A_TIME = 8  # Few, so that a turn does not wait long behind them, and an interruption loses little.
_NEAREST = 200
_QUERY_CHARACTERS = 1000


class _Table(NamedTuple):
    """All vectors in one matrix. It is replaced whole, so a query needs no lock."""

    keys: list[str]
    in_cjk: list[bool]
    matrix: Any  # A row for each piece of each block.
    starts: Any  # Each block's first row.


class Engine:
    def __init__(self, root: Path, name: str, model: Model) -> None:
        self.root, self.name, self._model = root, name, model
        self._vectors: dict[str, Any] = {}
        self._table: _Table | None = None
        self._asking = ThreadPoolExecutor(1)
        self._one_update = threading.Lock()

    @property
    def embedded(self) -> int:
        return len(self._table.keys) if self._table else 0

    def update(
        self, texts: Texts, wait: float, progress: Callable[[int, int], None], stop: threading.Event | None = None
    ) -> int:
        """Embed what neither this process nor the store has, and drop what is gone. Returns how many were lacking."""
        record = state_folder(self.root) / "vectors.json"
        with self._one_update, vectors.opened(self.root, self.name, wait) as store:
            # A server is shared, so only what this workspace put there is ever deleted.
            put_there = own_files.load_record(record, lambda saved: set(saved.get("keys", ())), lambda _: None)
            store.delete(put_there - texts.keys())
            own_files.save_record(record, {"keys": list(texts)})
            known = {key: rows for key, rows in self._vectors.items() if key in texts}
            store.save({key: known[key] for key in known.keys() - store.fetch(known, with_vectors=False).keys()})
            for key, rows in store.fetch(texts.keys() - known.keys()).items():
                known[key] = numpy.array(rows, "float32")
            self._publish(known, texts)
            missing = [key for key in texts if key not in known]
            for start in range(0, len(missing), _BLOCKS_AT_A_TIME):
                if stop and stop.is_set():
                    break
                new = self._embed(missing[start : start + _BLOCKS_AT_A_TIME], texts)
                store.save(new)
                known.update(new)
                progress(start + len(new), len(missing))
                if start % (32 * _BLOCKS_AT_A_TIME) == 0:
                    self._publish(known, texts)
            self._publish(known, texts)
            return len(missing)

    def _embed(self, keys: list[str], texts: Texts) -> dict[str, Any]:
        """For each of these blocks, the vectors of its pieces."""
        pieces = [self._model.pieces(*texts[key]) for key in keys]
        rows = self._model.embed([piece for own in pieces for piece in own])
        ends = numpy.cumsum([len(own) for own in pieces])
        return dict(zip(keys, numpy.split(rows, ends[:-1]), strict=True))

    def _publish(self, known: dict[str, Any], texts: Texts) -> None:
        """Make these the vectors that queries see."""
        if not known:
            self._table, self._vectors = None, {}
            return
        starts = numpy.cumsum([0, *map(len, known.values())])
        matrix = numpy.concatenate(list(known.values()))
        self._table = _Table(list(known), [is_cjk(texts[key][1]) for key in known], matrix, starts[:-1])
        self._vectors = {key: matrix[starts[n] : starts[n + 1]] for n, key in enumerate(known)}

    def nearest(self, text: str, seconds: float | None) -> Nearness | None:
        """The blocks nearest to a text, or None if finding them takes longer than `seconds`."""
        asked = self._asking.submit(self._nearest, text[-_QUERY_CHARACTERS:])
        try:
            return asked.result(seconds)
        except TimeoutError:
            asked.cancel()
            return None

    def _nearest(self, text: str) -> Nearness:
        if (table := self._table) is None:
            return Nearness([], 0)
        keys, in_cjk, matrix, starts = table
        # Of a long message, the end is what asks.
        cosines = numpy.maximum.reduceat(matrix @ self._model.embed([self._model.ending(text)])[0], starts)
        best = numpy.argsort(-cosines, kind="stable")[:_NEAREST]
        blocks = [Near(keys[n], round(float(cosines[n]), 4), in_cjk[n] != is_cjk(text)) for n in best]
        return Nearness(blocks, float(cosines.mean()))
