"""What tests of every package use. The modules beside this one hold what only some do."""

import ctypes
import json
import os
import subprocess
import sys
import time
import zlib
from contextlib import chdir, suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from indexer import cli
from indexer.hosts.answering import answer
from indexer.wire import HookScope
from indexer.workspace import open_workspace_of

PROJECT = Path(__file__).resolve().parents[2]
SAMPLES = PROJECT / "tests" / "samples"
FULL = "memory/MEMORY_FULL.md"
MEMIDX = [sys.executable, "-m", "indexer"]

OLLAMA = "does the Ollama fallback use qwen?"
BACKUPS = "when does restic copy the database?"
FIVE_TOPICS = """# Full memory

## Ollama fallback

When the hosted model fails, the bot falls back to Ollama running qwen. The timeout is 30 seconds.

## Task board

Cards move through three columns and are archived every Sunday. The timeout for a stale card is two weeks.

## Backups

Restic copies the database to the NAS at 02:30. Snapshots are kept for 90 days.

## 茶葉進貨

高山烏龍每年四月向阿里山的茶園訂貨，貨款十五天內轉帳。

## Greenhouse

Irrigation valve 3 sticks open; tap the solenoid before replacing it.
"""


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def read(root, name="MEMORY.md"):
    return (root / name).read_bytes().decode()


def edit(root, name, old, new):
    assert old in read(root, name)
    write(root, {name: read(root, name).replace(old, new)})


def append(root, name, text):
    with open(root / name, "ab") as file:
        file.write(text.encode())


def tree(root):
    paths = (path for path in root.rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(root)): path.read_bytes() if path.is_file() else None for path in paths}


def index_lines(root):
    return read(root).split("<!-- memidx:begin -->")[1].split("<!-- memidx:end")[0].strip().splitlines()


def fits_budget(root):
    text = read(root)
    return len(text.encode("utf-16-le")) // 2 <= 8000 and len(text.splitlines()) <= 150


def state(root):
    return json.loads(read(root, "memory/index_state.json"))


def everything_under(folder):
    """All bytes of all files, unpacked where they are compressed whole."""
    found = b""
    for data in filter(None, tree(folder).values()):
        found += data
        with suppress(zlib.error):
            found += zlib.decompress(data)
    return found


def sections(count, lines=3):
    return "".join(
        f"## Subject {n}\n\n"
        + "".join(f"- Fact {n}x{k} concerns widget{n} and its spare parts.\n" for k in range(lines))
        + "\n"
        for n in range(count)
    )


def obey_permissions():
    """Root ignores permission bits unless it gives up these two capabilities."""
    if sys.platform == "linux" and os.geteuid() == 0:
        for capability in (1, 2):
            ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)


def _checked(done, code):
    assert "Traceback" not in done.stderr and "unexpected" not in done.stderr, done.stderr
    assert done.returncode == code, done.stdout + done.stderr
    return done


def _command_line(root, arguments):
    return [*(["-w", str(root)] if root else []), *map(str, arguments)]


def memidx(root, *arguments, stdin="", code=0, cwd=None):
    """Runs a command in this process, on the real files. It is not for threads, as it swaps the standard streams."""
    command = ["memidx", *_command_line(root, arguments)]
    with pytest.MonkeyPatch.context() as patch, chdir(cwd or os.curdir), CliRunner().isolation(stdin) as streams:
        patch.setattr(sys, "argv", command)
        try:
            cli.main()
            exit_code = 0
        except SystemExit as leaving:
            exit_code = leaving.code or 0
        sys.stdout.flush()
        sys.stderr.flush()
        stdout, stderr = (stream.getvalue().decode() for stream in streams[:2])
    return _checked(subprocess.CompletedProcess(command, exit_code, stdout, stderr), code)


def memidx_process(root, *arguments, stdin="", code=0, cwd=None):
    """Runs a command in a new process, for tests of exit codes, streams, permissions, signals and locks."""
    command = [*MEMIDX, *_command_line(root, arguments)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", cwd=cwd, timeout=120, preexec_fn=obey_permissions
    )
    return _checked(done, code)


def memidx_json(root, command, *arguments, **options):
    return json.loads(memidx(root, command, "--json", *arguments, **options).stdout)


def git(root, *arguments, check=True):
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True, check=check).stdout


def commit(root):
    if not (root / ".git").exists():
        git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "Save")


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError, IndexError):
            if condition():
                return True
        time.sleep(0.03)
    return False


def payload(host, name, root, **changes):
    """A captured payload, as if the host had been started in this workspace."""
    record = json.loads(read(PROJECT, f"tests/payloads/{host}/{name}.json").replace("/home/user/ws", str(root)))
    record.get("event", record).update(changes)
    return record


def hook_output(ws, host, record, printed=True):
    """What the hook would print, without its process."""
    outputs = []
    mark_printed = answer(open_workspace_of(ws), host, HookScope(), json.dumps(record).encode(), outputs.append)
    if printed:
        mark_printed()
    return outputs[0].decode()


def run_hook(*arguments, stdin):
    """The hook's output. It must never fail, and must print valid JSON or nothing."""
    data = stdin if isinstance(stdin, bytes) else json.dumps(stdin).encode()
    command = [Path(sys.executable).with_name("memidx-hook"), *map(str, arguments)]
    done = subprocess.run(command, input=data, capture_output=True, timeout=20)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "{}")


def hook(*arguments, stdin):
    """What the agent is told."""
    output = run_hook(*arguments, stdin=stdin)
    if output.keys() <= {"systemMessage"}:
        return ""
    if arguments[0] == "openclaw":
        return output["prependContext"]
    assert output.keys() - {"systemMessage"} == {"hookSpecificOutput"}
    assert output["hookSpecificOutput"]["hookEventName"] == stdin["hook_event_name"]
    return output["hookSpecificOutput"]["additionalContext"]
