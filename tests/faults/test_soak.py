"""The watcher, eight hook callers, two `add` callers, an appender that takes no lock, and git, all at once."""

import json
import os
import re
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count, takewhile
from pathlib import Path
from statistics import median

from helpers import (
    BACKUPS,
    FULL,
    MEMIDX,
    append,
    commit,
    eventually,
    git,
    hook,
    memidx_process,
    payload,
    read,
    state,
    write,
)

from indexer.config.folders import state_folder
from indexer.hosts.server import ask

SECONDS = float(os.environ.get("SOAK_SECONDS", 180))
FILES = ("MEMORY.md", FULL, "memory/diary.md")


def test_soak(ws, root, private_home):
    # Git switches one note between two branches, and carries the changes to the others along.
    write(root, {"memory/season.md": "# Season\n\nThe summer menu has gazpacho.\n", FILES[2]: "# Diary\n\n"})
    commit(root)
    git(root, "checkout", "-qb", "winter")
    write(root, {"memory/season.md": "# Season\n\nThe winter menu has goulash.\n"})
    commit(root)
    watcher = subprocess.Popen([*MEMIDX, "-w", str(root), "watch"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert eventually(lambda: ask(root, "ping"))
    deadline = time.monotonic() + SECONDS

    def rounds(pause):
        for number in takewhile(lambda _: time.monotonic() < deadline, count()):
            yield number
            time.sleep(pause)

    def prompts(caller):
        def prompt(number):
            names = {"session_id": f"caller {caller}", "turn_id": f"{caller} {number}"}
            return hook("codex", stdin=payload("codex", "UserPromptSubmit", root, prompt=BACKUPS, **names))

        return list(map(prompt, rounds(1)))

    def adds(caller):
        contents = (f"Crate {caller}x{number} holds sample{caller}x{number}." for number in rounds(1))
        return [content for content in contents if memidx_process(root, "add", "fact", content, "--topic", "Crates")]

    def appends():
        lines = {}
        for number in rounds(0.3):
            lines[number] = f"- Appended note {number} of the day."
            append(root, FILES[number % len(FILES)], lines[number] + "\n")
        return list(lines.values())

    def checkouts():
        return [git(root, "checkout", "-q", ("main", "winter")[number % 2]) for number in rounds(2)]

    def memory():
        status = Path(f"/proc/{watcher.pid}/status")
        return [int(re.search(r"VmRSS:\s*(\d+)", status.read_text())[1]) for _ in rounds(1)]

    try:
        with ThreadPoolExecutor(13) as pool:
            callers = [pool.submit(prompts, caller) for caller in range(8)]
            writers = [pool.submit(adds, 0), pool.submit(adds, 1), pool.submit(appends)]
            switches, sizes = pool.submit(checkouts), pool.submit(memory)
    finally:
        watcher.terminate()
        warnings = watcher.communicate(timeout=30)[1].decode()
    memidx_process(root, "sync")

    text = "\n".join(read(root, name) for name in FILES)
    written = [line for writer in writers for line in writer.result()]
    assert [line for line in written if text.count(line) != 1] == []
    entries = [entry.content for entry in ws.list_entries()]
    assert sorted(entries) == sorted(writers[0].result() + writers[1].result()) and len(ws.audit()) == len(entries)
    assert ws.check_timeline() == [] and ws.sync(check=True).in_sync and ws.snapshots() == []

    answers, folder = [caller.result() for caller in callers], state_folder(root)
    logged = [json.loads(line) for log in folder.glob("turns/*") for line in log.read_bytes().splitlines()]
    hook_log = "".join(path.read_text() for path in private_home.rglob("hook.log"))
    turns, sizes = sum(map(len, answers)), sizes.result()
    early, late = (median(sizes[len(sizes) * part // 4 : len(sizes) * (part + 1) // 4]) for part in (1, 3))
    print(
        f"{turns} turns, {len(entries)} entries, {len(written) - len(entries)} lines, {len(switches.result())} "
        "checkouts;"
        f" the watcher took {early / 1024:.0f} MB in the second quarter and {late / 1024:.0f} MB in the last;"
        f" hooks logged {Counter(line.split(chr(9))[2] for line in hook_log.splitlines())}"
    )
    assert all("Restic" in "".join(own) for own in answers)
    assert len({event["key"] for event in logged}) == len(logged) == state(root)["last_turn_id"] == turns
    assert watcher.returncode == 0 and not re.search("Traceback|Unexpected", warnings + hook_log)
    assert late < 1.15 * early

    journal = json.loads((folder / "history.json").read_bytes())
    assert len(journal["operations"]) <= 60 and len(journal["snapshots"]) <= 80
    assert len(list(folder.glob("copies/*"))) <= 200 and len(list(folder.glob("displaced/*"))) <= 70
    last_good = read(root, FULL)
    write(root, {FULL: ""})
    memidx_process(root, "restore")
    assert read(root, FULL) == last_good and ws.undo_history()[-1].command == "init"
