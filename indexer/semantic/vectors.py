"""Vectors in Qdrant, keyed by model and content. They carry no text."""

import os
import uuid
import warnings
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from indexer.config.folders import cache_folder, make_private
from indexer.errors import MemidxError
from indexer.notes.model import short_hash
from indexer.semantic.switch import drop_local_vectors, vectors_folder
from indexer.storage.locks import locked

_VERSION = 1  # Raise it when blocks are cut into other pieces.
_AT_A_TIME = 256
_SECONDS_FOR_A_REQUEST = 60


def _point(key: str) -> str:
    return str(uuid.UUID(key.ljust(32, "0")))


class Vectors:
    """One model's collection. A block is one point with a vector per piece, so it is stored whole or not at all."""

    def __init__(self, client: Any, model: str) -> None:
        self._client, self._collection = client, f"memidx-{_VERSION}-{short_hash(model)}"
        self._exists = client.collection_exists(self._collection)

    def fetch(self, keys: Collection[str], with_vectors: bool = True) -> dict[str, Any]:
        points = list(map(_point, keys)) if self._exists else []
        batches = (points[start : start + _AT_A_TIME] for start in range(0, len(points), _AT_A_TIME))
        found = (
            point
            for ids in batches
            for point in self._client.retrieve(self._collection, ids, with_vectors=with_vectors)
        )
        return {str(point.id).replace("-", "")[:12]: point.vector for point in found}

    def save(self, vectors: dict[str, Any]) -> None:
        from qdrant_client import models

        if not vectors:
            return
        if not self._exists:
            pieces = models.MultiVectorConfig(comparator=models.MultiVectorComparator.MAX_SIM)
            size = len(next(iter(vectors.values()))[0])
            self._client.create_collection(
                self._collection,
                models.VectorParams(size=size, distance=models.Distance.DOT, multivector_config=pieces),
            )
            self._exists = True
        keys = list(vectors)
        for start in range(0, len(keys), _AT_A_TIME):  # A server takes 32 MB in one request.
            batch = keys[start : start + _AT_A_TIME]
            points = [models.PointStruct(id=_point(key), vector=vectors[key].tolist()) for key in batch]
            self._client.upsert(self._collection, points)

    def delete(self, keys: Collection[str]) -> None:
        if keys and self._exists:
            self._client.delete(self._collection, list(map(_point, keys)))


@contextmanager
def opened(root: Path, model: str, wait: float) -> Iterator[Vectors]:
    """The vector store. Embedded mode admits one process, so it is held briefly, and never by a search or a turn."""
    from qdrant_client import QdrantClient
    from qdrant_client.common.client_exceptions import QdrantException
    from qdrant_client.http.exceptions import ApiException

    url = os.environ.get("MEMIDX_QDRANT_URL")
    failures: tuple[type[Exception], ...] = (ApiException, QdrantException)
    if url:  # The client meets a wrong scheme, a proxy's HTML page and an empty answer with these.
        failures += (ValueError, AssertionError)
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It advises a server for large collections, which we do not search in it.
        try:
            if url:
                client = QdrantClient(
                    url=url,
                    port=443 if url.lower().startswith("https:") else 6333,  # A port in the URL comes first.
                    api_key=os.environ.get("MEMIDX_QDRANT_API_KEY"),
                    timeout=_SECONDS_FOR_A_REQUEST,
                    check_compatibility=False,
                )
            else:
                stack.enter_context(locked(cache_folder(root) / "vectors.lock", wait, "using the vector store"))
                client = _embedded(QdrantClient, root)
            yield Vectors(stack.enter_context(closing(client)), model)
        except failures as error:  # Its message may quote the URL.
            raise MemidxError(
                f"Qdrant failed ({type(error).__name__}). Check the server and MEMIDX_QDRANT_URL."
            ) from None


def _embedded(client: Any, root: Path) -> Any:
    try:
        return client(path=str(make_private(vectors_folder(root))))
    except Exception:  # It is only a cache, and damage shows as almost any exception.
        drop_local_vectors(root)
        return client(path=str(make_private(vectors_folder(root))))
