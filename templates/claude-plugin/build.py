"""`build.py DATA VERSION [--wait]`: builds the plugin's environment from its own copy of the source.

launcher.sh starts it, and describes the files in DATA. The environment is built beside the one in use and then takes
its name, so the paths that `setup` and `connect` write outlive an update, and a failed one leaves the old one working.
"""

import fcntl
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

assert sys.platform != "win32"

_SOURCE = Path(__file__).resolve().parents[2]
_LONGEST_STEP = 1800  # Seconds.
_CAUSES = {  # By what the log says.
    "No space left|Disk quota": "the disk is full. Free 500 MB",
    "Retrying|ConnectionError|ProxyError|SSLError|timed out|from versions: none": (
        "pip could not fetch its packages. Check the network and pip's index"
    ),
}


def _write(path: Path, text: str, mode: int = 0o644) -> None:
    draft = path.with_name(f"{path.name}.new")
    draft.write_text(f"{text}\n", "utf-8")
    draft.chmod(mode)
    draft.replace(path)


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace").strip()
    except OSError:
        return ""


def _leave_notice(data: Path, text: str) -> None:
    _write(data / "notice", json.dumps({"systemMessage": text}))


def _install(new: Path, log: Path, lock: int) -> None:
    python = new / "bin/python"
    steps: list[list[str | Path]] = [
        [sys.executable, "-I", "-m", "venv", "--clear", new],
        [python, "-I", "-m", "pip", "install", "--no-input", "--no-user", "--disable-pip-version-check", ".[mcp]"],
        [python, "-I", "-c", "import indexer.hook, indexer.hosts.mcp_server"],
    ]
    with log.open("wb") as output:
        for step in steps:
            # Each holds the lock too, so that none that outlives this process works beside the next build.
            subprocess.run(
                step, cwd=_SOURCE, stdout=output, stderr=output, pass_fds=[lock], timeout=_LONGEST_STEP, check=True
            )


def _put_in_place(new: Path, data: Path, version: str) -> None:
    env, old, command = data / "env", data / "env.old", data / "bin/memidx"
    for script in (new / "bin").iterdir():
        if script.is_file() and not script.is_symlink():  # Scripts name their Python by its whole path.
            script.write_bytes(script.read_bytes().replace(bytes(new), bytes(env)))
    # In a folder of its own, which can go on a PATH without bringing a `python` along.
    command.parent.mkdir(exist_ok=True)
    python = shlex.quote(str(env / "bin/python"))
    _write(command, f'#!/bin/sh\nunset PYTHONPATH PYTHONHOME\nexec {python} -I -m indexer "$@"', 0o755)
    _write(new / "version", version)
    shutil.rmtree(old, ignore_errors=True)
    if env.exists():
        env.rename(old)
    new.rename(env)
    shutil.rmtree(old, ignore_errors=True)


def _build(data: Path, version: str, lock: int) -> str:
    """Build the environment. Returns what to tell the user if that fails."""
    new, log, failure = data / "env.new", data / "build.log", data / "failure"
    if new.exists() and not failure.exists():
        text = "memidx's install was interrupted, and has begun again. If it does not finish, run /memidx:setup."
        _write(failure, text)
        _leave_notice(data, text)
    try:
        _install(new, log, lock)
        _put_in_place(new, data, version)
    except (OSError, subprocess.SubprocessError) as error:
        shutil.rmtree(new, ignore_errors=True)
        with suppress(OSError), log.open("a", encoding="utf-8") as output:
            print(error, file=output)
        said = f"{_read(log)}\n{error}"
        cause = next((_CAUSES[sign] for sign in _CAUSES if re.search(sign, said)), "a step failed. Mend what it names")
        text = f"memidx {version} could not be installed: {cause}, then start a new session. The log is {log}"
        if _read(failure) != text:
            _write(failure, text)
            _leave_notice(data, text)
        return text
    for outdated in (failure, data / "notice"):
        outdated.unlink(missing_ok=True)
    return ""


def main() -> None:
    data, version, waits = Path(sys.argv[1]), sys.argv[2], "--wait" in sys.argv[3:]
    if not waits:
        with suppress(OSError):
            os.setsid()  # The build outlives the session.
        os.nice(10)
    with (data / "build.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX if waits else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        is_built = _read(data / "env/version") == version and (data / "env/bin/python").exists()
        failure = "" if is_built else _build(data, version, lock.fileno())
    print(failure or f"memidx {version} is installed.")


if __name__ == "__main__":
    main()
