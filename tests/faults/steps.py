"""Runs a function in a child process, and does something at one of its I/O steps.

Steps are found with an audit hook, so those of libraries and of code yet to be written count too.
"""

import builtins
import errno
import os
import pickle
import signal
import sqlite3
import sys
import traceback
from typing import NamedTuple

from indexer import MemidxError
from indexer.storage import writer

READS = ("read", "os.scandir", "os.listdir")
_EVENTS = {*READS, "open", "sqlite3.connect"} | {
    f"os.{name}" for name in ("rename", "remove", "link", "mkdir", "rmdir", "chmod", "chown", "truncate")
}


class Step(NamedTuple):
    kind: str
    path: str


class Outcome(NamedTuple):
    steps: list
    error: str  # "killed", or the message of a MemidxError.


def fail(step):
    if step.kind == "sqlite3.connect":
        raise sqlite3.OperationalError("disk I/O error")
    code = errno.EIO if step.kind in READS else errno.ENOSPC
    raise OSError(code, os.strerror(code), step.path)


def kill(step):
    os.kill(os.getpid(), signal.SIGKILL)


class _Halting:
    """A file whose every write is a step, taken when half of it is on the disk."""

    def __init__(self, file, step):
        self._file, self._step = file, step

    def write(self, data):
        written = self._file.write(data[: len(data) // 2])
        self._file.flush()
        self._step("write", self._file.name)
        return written + self._file.write(data[len(data) // 2 :])

    def __getattr__(self, name):
        return getattr(self._file, name)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._file.close()


def _intercept(folders, on_step):
    busy = []

    def step(kind, path):
        if not (busy or isinstance(path, int | None)) and os.fsdecode(path).startswith(folders):
            busy.append(True)
            try:
                on_step(Step(kind, os.fsdecode(path)))
            finally:
                busy.clear()

    def audited(event, arguments):
        if event == "subprocess.Popen":
            step("read", arguments[2])
        elif event in _EVENTS:
            is_read = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
            step("read" if is_read else event, arguments[0])

    def opened(path, mode="r", *arguments, real=builtins.open, **options):
        file = real(path, mode, *arguments, **options)
        # Whoosh writes a few bytes at a time.
        return _Halting(file, step) if set(mode) & set("wxa+") and "/index/" not in str(path) else file

    def fsync(descriptor):
        step("fsync", os.readlink(f"/proc/self/fd/{descriptor}"))

    def swap(first, second, real=writer.swap):
        try:
            step("swap", second)
        except OSError:
            return False
        return real(first, second)

    builtins.open, os.fsync, writer.swap = opened, fsync, swap
    sys.addaudithook(audited)


def run(function, folders, on_step):
    """`on_step` gets the number of each step under these folders, and the step, just before it is taken."""
    receiving, sending = os.pipe()
    if not (child := os.fork()):
        steps, error, crash = [], "", ""
        try:
            _intercept(tuple(map(str, folders)), lambda step: (steps.append(step), on_step(len(steps) - 1, step)))
            function()
        except MemidxError as refusal:
            error = str(refusal)
        except BaseException:
            crash = traceback.format_exc()
        finally:
            os.write(sending, pickle.dumps((steps, error, crash)))
            os._exit(0)
    os.close(sending)
    with open(receiving, "rb") as pipe:
        data = pipe.read()
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL:
        return Outcome([], "killed")
    steps, error, crash = pickle.loads(data)
    assert not crash, crash
    return Outcome(steps, error)
