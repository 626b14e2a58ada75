"""Writes the segments of a large update side by side, in processes of their own.

`multiprocessing` will not do: forking is unsafe in a watcher, which has threads, and its other way to start a process
runs the calling program's main script again.
"""

import gc
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from indexer.search.catalog import FORMAT
from indexer.search.segments import Document, Written, write_segment

_TASK, _RESULT = "task", "result"


class SegmentProcess:
    """A process that writes one segment. It works in a folder of its own, so one that outlives us does no harm."""

    def __init__(self, index_folder: Path, documents: list[Document]) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=index_folder))
        self._process: subprocess.Popen[bytes] | None = None
        with suppress(OSError):
            (self._folder / _TASK).write_bytes(pickle.dumps((FORMAT, documents)))
            # -P, because the working folder may hold a package of our name.
            command = [sys.executable or "", "-P", "-m", __name__, str(self._folder)]
            nothing = subprocess.DEVNULL
            self._process = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing)

    def result(self) -> Written | None:
        """Wait for the segment, and move it into the index. None if the process failed, for whatever reason."""
        if self._process is None or self._process.wait() or not (self._folder / _RESULT).exists():
            return None
        written: Written = pickle.loads((self._folder / _RESULT).read_bytes())
        for file in self._folder.glob(f"{written.segment.segment_id()}.*"):
            os.replace(file, self._folder.parent / file.name)
        return written

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)


def _do_task(folder: Path) -> None:
    gc.disable()
    made_by, documents = pickle.loads((folder / _TASK).read_bytes())
    if made_by == FORMAT:  # Or this is another install than the one that asks.
        (folder / _RESULT).write_bytes(pickle.dumps(write_segment(folder, iter(documents))))


if __name__ == "__main__":
    _do_task(Path(sys.argv[1]))
