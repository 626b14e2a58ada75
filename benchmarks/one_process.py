"""Indexes a workspace and runs the queries given on stdin. Prints times and peak memory. Linux only."""

import json
import re
import sys
import time
from pathlib import Path
from statistics import median

from indexer import Workspace


def main() -> None:
    queries = json.load(sys.stdin)
    workspace = Workspace(sys.argv[1])
    start = time.perf_counter()
    workspace.search("first")
    figures = {"first index, s": time.perf_counter() - start}
    half = len(queries) // 2
    for name, action, own in (
        ("search", workspace.search, queries[:half]),
        ("recall", workspace.recall, queries[half:]),
    ):
        times = []
        for query in own:
            start = time.perf_counter()
            action(query)
            times.append(time.perf_counter() - start)
        figures[f"warm {name}, median, ms"] = 1000 * median(times[len(times) // 4 :])
    # getrusage would count the parent's memory too.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    assert peak
    figures["peak memory, first index included, MB"] = int(peak[1]) / 1024
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
