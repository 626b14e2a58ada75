"""Times memidx beside SQLite FTS5 and a bare Python, as ratios in one run.

python benchmarks/speed.py DATA_FOLDER [--scale]
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from corpus import as_markdown, make_blocks, make_queries, write_workspace
from datasets import Fts5, scratch_home
from sessions import tool_event

from indexer import Workspace

BLOCKS = 10_000
WARM_UP, TIMED, PROCESSES, EDITS = 100, 300, 30, 15
MEMIDX = str(Path(sys.executable).with_name("memidx"))


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def run(*command: str, stdin: bytes = b"") -> None:
    subprocess.run(command, input=stdin, check=True, stdout=subprocess.DEVNULL)


def row(measure: str, ours: float, baseline: float, target: str) -> None:
    print(
        f"{measure:44}{ours * 1000:10.1f} ms {baseline * 1000:10.1f} ms {ours / baseline:7.2f}x   {target}", flush=True
    )


def edit_until_found(workspace: Workspace, path: Path, number: int) -> float:
    word = f"zq{'x' * number}marker"
    paragraphs = path.read_text("utf-8").split("\n\n")
    place = next(n for n in range(len(paragraphs) * number // (EDITS + 1), len(paragraphs)) if len(paragraphs[n]) > 400)
    paragraphs[place] = f"{word} {paragraphs[place][60:]}"
    path.write_text("\n\n".join(paragraphs), "utf-8")
    start = time.perf_counter()
    hits = workspace.search(word)
    elapsed = time.perf_counter() - start
    assert word in hits[0].text
    return elapsed


def alone(root: Path, queries: list[str]) -> dict[str, float]:
    """Index and use a workspace in a process of its own, whose peak memory is then memidx's alone."""
    command = [sys.executable, str(Path(__file__).with_name("one_process.py")), str(root)]
    return json.loads(
        subprocess.run(command, input=json.dumps(queries), stdout=subprocess.PIPE, text=True, check=True).stdout
    )


def prompts(queries: list[str]) -> list[dict[str, object]]:
    return [{"hook_event_name": "UserPromptSubmit", "prompt": query} for query in queries]


def tool_calls(count: int) -> list[dict[str, object]]:
    """Reads, commands and failures by turns. No note is about any of them."""
    actions = [
        action
        for number in range(count // 3)
        for action in (
            {"path": f"src/billing/invoice_{number}.py"},
            {"command": f"pytest -q tests/billing/test_invoice_{number}.py"},
            {"command": "npm run build", "error": f"src/cart.ts({number},5): error TS2322: Type is not assignable"},
        )
    ]
    return list(map(tool_event, actions))


def hook_times(root: Path, events: list[dict[str, object]]) -> list[tuple[float, float]]:
    """The whole hook process with a watcher running, beside a bare Python. A person pauses between prompts."""
    pairs = []
    with subprocess.Popen([MEMIDX, "-w", str(root), "watch"], stdout=subprocess.PIPE) as watcher:
        assert watcher.stdout and watcher.stdout.readline()
        try:
            for number, event in enumerate(events):
                common = {"session_id": f"s{number // 20}", "cwd": str(root), "prompt_id": str(number)}
                payload = json.dumps(event | common).encode()
                ours = seconds(partial(run, f"{MEMIDX}-hook", "claude-code", stdin=payload))
                time.sleep(0.02)
                pairs.append((ours, seconds(partial(run, sys.executable, "-c", "pass", stdin=payload))))
        finally:
            watcher.terminate()
    assert not list(root.parent.rglob("hook.log")), "the hook met trouble, so its times mean nothing"
    return pairs


def compare(data: Path, scratch: Path, queries: list[str]) -> None:
    blocks = make_blocks(data, BLOCKS)
    root = scratch / "compared"
    notes = write_workspace(root, blocks)
    start = time.perf_counter()
    fts5 = Fts5(blocks)
    build = time.perf_counter() - start
    print(f"{'':44}{'memidx':>13} {'baseline':>13} {'ratio':>8}   target")
    row("first index", seconds(Workspace(root).search, "first"), build, "1.2")

    workspace = Workspace.init(root)
    unused = iter(queries)
    for name, action, target in (("search", workspace.search, "1"), ("recall", workspace.recall, "2")):
        pairs = [
            (seconds(action, q), seconds(fts5.run, fts5.expression(q)))
            for q in [next(unused) for _ in range(WARM_UP + TIMED)]
        ]
        for label, timed in (
            ("", pairs[WARM_UP:]),
            (", English", pairs[WARM_UP::2]),
            (", Chinese", pairs[WARM_UP + 1 :: 2]),
        ):
            row(f"warm {name}, median{label}", *map(median, zip(*timed, strict=True)), "" if label else target)

    bare = (sys.executable, "-c", "pass")
    pairs = [
        (seconds(run, MEMIDX, "-w", str(root), "recall", "--", next(unused)), seconds(run, *bare))
        for _ in range(PROCESSES)
    ]
    row("recall as a new process, median", *map(median, zip(*pairs, strict=True)), "25")

    for name, target, arguments in (("sync", "30", lambda: ()), ("add", "60", lambda: ("fact", "--", next(unused)))):
        pairs = [(seconds(run, MEMIDX, "-w", str(root), name, *arguments()), seconds(run, *bare)) for _ in range(EDITS)]
        row(f"{name} as a command, median", *map(median, zip(*pairs, strict=True)), target)

    asked = prompts([next(unused) for _ in range(WARM_UP + TIMED)])
    ours, python = zip(*hook_times(root, asked)[WARM_UP:], strict=True)
    row("hook process, median", median(ours), median(python), "2.5")
    row("hook process, p95", quantiles(ours, n=20)[-1], median(python), "5")
    ours, python = zip(*hook_times(root, tool_calls(WARM_UP + TIMED))[WARM_UP:], strict=True)
    row("hook process for a tool call, median", median(ours), median(python), "2.5")
    row("hook process for a tool call, p95", quantiles(ours, n=20)[-1], median(python), "")

    row("review", seconds(workspace.review), build, "")
    row("one paragraph edited", median(edit_until_found(workspace, notes[7], n) for n in range(EDITS)), build, "0.33")
    content = root / "memory" / "MEMORY_FULL.md"
    content.write_bytes(as_markdown(blocks[::-1][:1000], "Full").encode())
    workspace.search("first")
    label = f"the same in a {content.stat().st_size / 1e6:.1f} MB MEMORY_FULL.md"
    row(label, median(edit_until_found(workspace, content, n) for n in range(EDITS)), build, "0.33")
    row(
        "the same, by a Workspace just opened",
        median(edit_until_found(Workspace(root), content, n) for n in range(EDITS)),
        build,
        "",
    )


def with_cues(data: Path, scratch: Path, queries: list[str]) -> None:
    """Every block gets eight cues of two words, or of four characters, from other blocks."""
    blocks, root, chance = make_blocks(data, BLOCKS), scratch / "cued", random.Random(0)
    write_workspace(root, blocks)
    workspace = Workspace.init(root)

    def cue() -> str:
        return chance.choice(
            re.findall(r"[a-z]{4,} [a-z]{4,}|[\u4e00-\u9fff]{4}", chance.choice(blocks)[1]) or ["none"]
        )

    pending = workspace.pending_cues(2 * BLOCKS).passages
    lines = [{"id": passage.id, "cues": [cue() for _ in range(8)]} for passage in pending]
    print(f"cues stored for {len(lines):,} blocks in {seconds(workspace.add_cues, lines):.1f} s")
    unused, bare = iter(queries), (sys.executable, "-c", "pass")
    asked = prompts([next(unused) for _ in range(WARM_UP + TIMED)])
    ours, python = zip(*hook_times(root, asked)[WARM_UP:], strict=True)
    row("hook process with cues, median", median(ours), median(python), "2.5")
    row("hook process with cues, p95", quantiles(ours, n=20)[-1], median(python), "5")
    for name, arguments in (("sync", lambda: ()), ("add", lambda: ("fact", "--cues", cue(), "--", next(unused)))):
        pairs = [(seconds(run, MEMIDX, "-w", str(root), name, *arguments()), seconds(run, *bare)) for _ in range(EDITS)]
        row(f"{name} as a command with cues, median", *map(median, zip(*pairs, strict=True)), "")


def prompts_after_an_edit(data: Path, scratch: Path) -> None:
    """Adds a line to a 5 MB content file before each of five prompts, with no watcher."""
    root = scratch / "one file"
    content = root / "memory" / "MEMORY_FULL.md"
    content.parent.mkdir(parents=True)
    text = as_markdown(make_blocks(data, BLOCKS // 2), "Full")
    content.write_text(f"{text}\n## Kiln\n\nThe stoneware kiln cools for two days.\n", "utf-8")
    Workspace.init(root)
    times, answered = [], 0
    for number in range(5):
        with content.open("a", encoding="utf-8") as file:
            file.write(f"\n- Line {number} was added.\n")
        event = {"hook_event_name": "UserPromptSubmit", "session_id": str(number), "cwd": str(root)}
        payload = json.dumps({**event, "prompt": "how long does the stoneware kiln cool?"}).encode()
        start = time.perf_counter()
        done = subprocess.run(
            [f"{MEMIDX}-hook", "claude-code"],
            input=payload,
            capture_output=True,
            env={**os.environ, "MEMIDX_AUTOSTART": "0"},
        )
        times.append((time.perf_counter() - start, seconds(run, sys.executable, "-c", "pass")))
        answered += b"two days" in done.stdout
        Workspace(root).search("kiln")  # Waits for the update that the hook has started.
    label = f"prompt after a {content.stat().st_size / 1e6:.1f} MB file's edit"
    row(label, *map(median, zip(*times, strict=True)), f"answered {answered} of 5")


def scale(data: Path, scratch: Path, queries: list[str], sizes: list[int]) -> None:
    results = []
    for size in sizes:
        write_workspace(scratch / str(size), make_blocks(data, size))
        results.append(alone(scratch / str(size), queries[: 2 * (WARM_UP + TIMED)]))
    print(f"\n{'In a process of its own, at':44}" + "".join(f"{size:13,}" for size in sizes))
    for measure in results[0]:
        values = [result[measure] for result in results]
        growth = f"{values[-1] / values[0]:8.2f}x   12" if len(values) > 1 else ""
        print(f"{measure:44}" + "".join(f"{value:13.1f}" for value in values) + growth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scale", action="store_true", help="also measure ten times as many blocks")
    options = parser.parse_args()
    queries = make_queries(options.data, 1300)
    with scratch_home() as scratch:
        compare(options.data, scratch, queries)
        with_cues(options.data, scratch, queries)
        prompts_after_an_edit(options.data, scratch)
        scale(options.data, scratch, queries, [BLOCKS, 10 * BLOCKS][: 1 + options.scale])


if __name__ == "__main__":
    main()
