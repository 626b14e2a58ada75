"""Runs a command that answers a text, within limits of time and size."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from indexer.errors import MemidxError
from indexer.places import HOOKS_SWITCH
from indexer.text.frames import printable
from indexer.text.secrets import mask

SECONDS_TO_ANSWER = 600
LARGEST_ANSWER = 4 << 20
_QUOTED_CHARACTERS = 300


class NoAnswer(MemidxError):
    """The command failed this time."""


def program_path(name: str) -> str:
    """Where a program is installed. A relative folder on the path could be a stranger's workspace, so none counts."""
    folders = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    found = shutil.which(os.path.expanduser(name), path=folders)
    if not (found and os.path.isabs(found)):
        raise MemidxError(f"{name}: no such program was found. Install it, or name another with --with.")
    return found


def answer_of(command: list[str], text: str, folder: Path) -> str:
    """What a command prints for this standard input. Our hooks do nothing for it, should it be an agent."""
    name = os.path.basename(command[0])
    environment = {**os.environ, HOOKS_SWITCH: "off", "PWD": str(folder)}
    with TemporaryFile() as question, TemporaryFile() as answer, TemporaryFile() as complaints:
        question.write(text.encode())
        question.seek(0)
        process = subprocess.Popen(
            command,
            stdin=question,
            stdout=answer,
            stderr=complaints,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        try:
            _wait(process, name, (answer, complaints))
        finally:
            _end(process)
        if process.returncode:
            said = quoted(_text_in(complaints).strip() or _text_in(answer))
            raise NoAnswer(f"{name} failed with exit code {process.returncode}, and said: {said}")
        return _text_in(answer)


def _wait(process: "subprocess.Popen[bytes]", name: str, outputs: tuple[IO[bytes], ...]) -> None:
    deadline = time.monotonic() + SECONDS_TO_ANSWER
    while process.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.05)
        if any(os.fstat(output.fileno()).st_size > LARGEST_ANSWER for output in outputs):
            raise NoAnswer(f"{name} printed over {LARGEST_ANSWER >> 20} MB, and was stopped.")
        if process.returncode is None and time.monotonic() > deadline:
            raise NoAnswer(f"{name} gave no answer within {SECONDS_TO_ANSWER} seconds, and was stopped.")


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End a process that is still running, with those that it started: an agent's command is often only a launcher."""
    if process.returncode is not None:
        return
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _text_in(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(LARGEST_ANSWER).decode("utf-8", "replace")


def quoted(output: str) -> str:
    """The end of what a command printed, fit for a message."""
    last_lines = "\n".join(output.strip().splitlines()[-2:])
    return " ".join(printable(mask(last_lines)).split())[-_QUOTED_CHARACTERS:] or "(nothing)"
