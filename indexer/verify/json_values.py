"""One spelling and one hash for each JSON value, so that equal results and arguments compare equal."""

import json
from hashlib import sha256
from typing import Any

from indexer.errors import MemidxError
from indexer.text.size import well_formed


def canonical(value: Any) -> str:
    """A value as compact JSON with sorted keys."""
    try:
        with_text_keys = json.loads(json.dumps(value))  # Keys of mixed types could not be sorted.
        return well_formed(json.dumps(with_text_keys, sort_keys=True, separators=(",", ":"), ensure_ascii=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise MemidxError(f"Only JSON values can be kept ({error}). Convert it first.") from None


def plain(value: Any) -> Any:
    """A value as it would come back from JSON: with lists for tuples, and text for keys."""
    return json.loads(canonical(value))


def digest(value: Any) -> str:
    """A hash of bytes, or of a JSON value."""
    data = value if isinstance(value, bytes) else canonical(value).encode("utf-8", "replace")
    return sha256(data).hexdigest()[:32]
