"""The cost of `add` and of `timeline check` at 1,000 and at 10,000 entries, in one process and as a command.

entries.py
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import wordfreq

from indexer import Workspace

SIZES = (1000, 10_000)
ROUNDS = 9
ENGLISH = [word for word in wordfreq.top_n_list("en", 8000)[200:] if word.isalpha()]
CHINESE = [word for word in wordfreq.top_n_list("zh", 4000)[200:] if not word.isascii()]


def sentence(chance):
    if chance.random() < 0.3:
        return "".join(chance.choices(CHINESE, k=8))
    return "The " + " ".join(chance.choices(ENGLISH, k=3)) + " uses " + " ".join(chance.choices(ENGLISH, k=5))


def filled(folder, count, chance):
    entries = [
        {
            "id": f"{chance.getrandbits(48):012x}",
            "type": "fact",
            "content": sentence(chance),
            "tags": ["bench"],
            "topic": f"Topic {n % 50}",
            "created": "2026-01-01",
        }
        for n in range(count)
    ]
    for earlier, entry in zip([{"id": "origin"}, *entries], entries, strict=False):
        entry["fields"] = {"after": earlier["id"]}
    source = folder.with_suffix(".json")
    source.write_text(json.dumps({"format": "memidx", "version": 1, "entries": entries}))
    workspace = Workspace.init(folder)
    workspace.import_entries(source, skip_refused=True)
    return workspace


def add_in_process(workspace, text):
    workspace.add("fact", text)


def add_as_a_command(workspace, text):
    subprocess.run(
        [sys.executable, "-m", "indexer", "-w", workspace.path, "add", "fact", text], check=True, capture_output=True
    )


def check_the_timeline(workspace, _):
    assert workspace.check_timeline() == []


MEASURES = [add_in_process, add_as_a_command, check_the_timeline]


def main():
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("STATE", "CACHE", "CONFIG")})
        workspaces = [filled(Path(scratch, str(size)), size, chance) for size in SIZES]
        for measure in MEASURES:
            times = [[] for _ in SIZES]
            for _ in range(ROUNDS):
                for workspace, own in zip(workspaces, times, strict=True):
                    start = time.perf_counter()
                    measure(workspace, sentence(chance))
                    own.append(time.perf_counter() - start)
            small, large = map(statistics.median, times)
            print(f"{measure.__name__.replace('_', ' '):20} {small:6.3f} s {large:6.3f} s  ratio {large / small:.1f}")


if __name__ == "__main__":
    main()
