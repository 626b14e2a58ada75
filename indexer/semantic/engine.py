"""Holds the model and the vectors of a workspace's blocks, and says which blocks are nearest to a text."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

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


class Engine:
    def __init__(self, root: Path, name: str, model: Model) -> None:
        self.root, self.name, self._model = root, name, model
        self._held: dict[str, Any] = {}
        self._table: tuple[list[str], list[bool], Any, Any] | None = None
        self._asking = ThreadPoolExecutor(1)
        self._one_update = threading.Lock()

    @property
    def embedded(self) -> int:
        return len(self._table[0]) if self._table else 0

    def update(
        self, texts: Texts, wait: float, progress: Callable[[int, int], None], stop: threading.Event | None = None
    ) -> int:
        """Embed what neither this process nor the store has, and drop what has gone. Returns how many that was."""
        record = state_folder(self.root) / "vectors.json"
        with self._one_update, vectors.opened(self.root, self.name, wait) as store:
            # A server is shared, so only what this workspace put there is ever deleted.
            store.delete(
                own_files.load_record(record, lambda saved: set(saved.get("keys", ())), lambda _: None) - texts.keys()
            )
            own_files.save_record(record, {"keys": list(texts)})
            held = {key: rows for key, rows in self._held.items() if key in texts}
            store.save({key: held[key] for key in held.keys() - store.fetch(held, with_vectors=False).keys()})
            held.update(
                {key: numpy.array(rows, "float32") for key, rows in store.fetch(texts.keys() - held.keys()).items()}
            )
            self._publish(held, texts)
            missing = [key for key in texts if key not in held]
            for start in range(0, len(missing), _BLOCKS_AT_A_TIME):
                if stop and stop.is_set():
                    break
                pieces = {key: self._model.pieces(*texts[key]) for key in missing[start : start + _BLOCKS_AT_A_TIME]}
                rows = self._model.embed([piece for own in pieces.values() for piece in own])
                new = dict(
                    zip(
                        pieces, numpy.split(rows, numpy.cumsum([len(own) for own in pieces.values()])[:-1]), strict=True
                    )
                )
                store.save(new)
                held.update(new)
                progress(start + len(new), len(missing))
                if start % (32 * _BLOCKS_AT_A_TIME) == 0:
                    self._publish(held, texts)
            self._publish(held, texts)
            return len(missing)

    def _publish(self, held: dict[str, Any], texts: Texts) -> None:
        starts = numpy.cumsum([0, *map(len, held.values())])
        matrix = numpy.concatenate(list(held.values())) if held else None
        self._table = (list(held), [is_cjk(texts[key][1]) for key in held], matrix, starts[:-1]) if held else None
        self._held = {key: matrix[starts[n] : starts[n + 1]] for n, key in enumerate(held) if matrix is not None}

    def nearest(self, text: str, seconds: float | None) -> Nearness | None:
        """None if that takes longer."""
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
        return Nearness(
            [Near(keys[n], round(float(cosines[n]), 4), in_cjk[n] != is_cjk(text)) for n in best], float(cosines.mean())
        )
