"""Several projects under one home folder, as `setup` meets them."""

import json
import shlex
import subprocess
from pathlib import Path

from helpers import FULL, commit, git, memidx, write
from indexer import Workspace, places

KILN = "## Kiln\n\nThe kiln is fired to cone 6 on alternate Saturdays.\n"
VAN = "## Van\n\nThe van is serviced at Oakmoor Garage every 12,000 km.\n"
FIRED, SERVICED = "when is the kiln fired?", "where is the van serviced?"


def project(folder, notes=KILN):
    """A repository with an adopted memory in it."""
    write(folder, {"MEMORY.md": "# Memory\n", FULL: notes})
    git(folder, "init", "-q", "-b", "main")
    Workspace.init(folder)
    commit(folder)
    return folder


def with_claudes_memory(folder, notes=KILN):
    """A repository, and the memory folder that Claude Code has made for it, which is returned."""
    write(folder, {"src/main.py": "\n"})
    commit(folder)
    memory = Path(places.claude_memory_of(str(folder)))
    write(memory, {"MEMORY.md": "- [Notes](notes.md) — things to know\n", "notes.md": notes})
    return memory


def personal(*facts):
    memidx(None, "init", "--personal")
    for fact in facts:
        memidx(None, "add", "--personal", "fact", fact)
    return Path.home() / ".local/share/memidx/personal"


def event(folder, name="UserPromptSubmit", session="s", **fields):
    return {"hook_event_name": name, "session_id": session, "cwd": str(folder), **fields}


def run_hooks(record, *settings_files):
    """What the hooks in these files print. They are started together, as a host starts them."""
    groups = [
        group for file in settings_files for group in json.loads(file.read_text())["hooks"][record["hook_event_name"]]
    ]
    commands = [shlex.split(handler["command"]) for group in groups for handler in group["hooks"]]
    running = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for command in commands]
    for process in running:
        process.stdin.write(json.dumps(record).encode())
        process.stdin.close()
    outputs = []
    for process in running:
        with process:
            outputs.append(json.dumps(json.loads(process.stdout.read() or "{}"), ensure_ascii=False))
    return "".join(output for output in outputs if output != "{}")


def asked(folder, prompt, session="s", *settings_files):
    """What the hooks of `setup`, and any further ones, add to a prompt in a folder."""
    return run_hooks(
        event(folder, session=session, prompt=prompt), Path.home() / ".claude/settings.json", *settings_files
    )
