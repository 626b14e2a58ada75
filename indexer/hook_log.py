"""The log of what kept hooks from working, for `memidx doctor`. The hook uses it, so it imports nothing slow."""

import os
import time

from indexer import places

_LARGEST_LOG = 64 << 10


def log(root: str, host: str, cause: str) -> None:
    """Append a cause, which must never hold the text of a prompt. Without a root it goes to the shared log."""
    try:
        os.makedirs(places.state_home(), 0o700, exist_ok=True)
        path = os.path.join(places.state_of(root) if root else places.state_home(), places.HOOK_LOG)
        if os.path.exists(path) and os.path.getsize(path) > _LARGEST_LOG:
            os.replace(path, f"{path}.1")
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.write(descriptor, f"{time.time():.3f}\t{host}\t{' '.join(cause.split())[:500]}\n".encode("utf-8", "replace"))
        os.close(descriptor)
    except OSError:
        pass
