"""Checks that cost grows with the size of the input and no faster: CPU time at a size N, and at 10 N.

python benchmarks/growth.py [PART_OF_A_NAME ...]
"""

import argparse
import gc
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from datasets import scratch_home

from indexer import Workspace
from indexer.errors import MemidxError
from indexer.text.secrets import mask

WORST_RATIO = 20
SHORTEST = 0.002  # Seconds. A shorter time is mostly noise, and counts as this much.
TRIES = 3  # A busy machine only ever adds time, so a case that fails is measured again.
FULL = "memory/MEMORY_FULL.md"
NOTES = "## Backups\n\n- The kiln backup runs at 02:00.\n\n## Glazes\n\n- We use celadon for the bowls.\n"
ENTRY = "- The kiln w{n} fires at cone {n} <!-- memidx id={n:012x} type=fact at=2026-01-02T09:00:00.000Z -->\n"

Shape = Callable[[int], str]  # A text of about this many characters.
Action = Callable[[], object]
Scene = Callable[[Path, str], Action]  # Prepares a folder for a text. Only the action that it returns is timed.

_serial = count(1)  # No two numbered texts are alike, so no cache helps the second.


class Case(NamedTuple):
    name: str
    scene: Scene
    shape: Shape
    size: int


def repeated(unit: str, before: str = "", after: str = " kiln\n") -> Shape:
    """Each `{n}` in the unit becomes a new number."""

    def shape(size: int) -> str:
        times = size // len(unit.format(n=10_000))
        return before + "".join(unit.format(n=next(_serial) % 90_000 + 10_000) for _ in range(times)) + after

    return shape


def staircase(step: str) -> Shape:
    return lambda size: "".join(f"{step * depth}- kiln\n" for depth in range(int((2 * size / len(step)) ** 0.5)))


SUBSECTIONS = repeated("### Kiln {n}\n\nThe glaze w{n} is fired at cone six.\n\n")
STRUCTURES = {
    "many sections": repeated("## Kiln {n}\n\nThe glaze w{n} is fired at cone six.\n\n"),
    "many subsections": lambda size: "## Kilns\n\n" + SUBSECTIONS(size),
    "text, then subsections": lambda size: "## Kilns\n" + "Fired.\n" * (size // 14) + SUBSECTIONS(size // 2),
    "one heading, repeated": repeated("## Kiln\n\nThe glaze is fired at cone six.\n\n"),
    "many paragraphs": repeated("The glaze w{n} is fired at cone six.\n\n"),
    "one long list": repeated("- The glaze w{n} is fired at cone six.\n"),
    "one long table": repeated("| glaze w{n} | cone six |\n", "| Glaze | Cone |\n|---|---|\n"),
    "one wide table": lambda size: "".join(cell * (size // 20) + "|\n" for cell in ("| pin ", "|---", "| kiln x")),
    "nested lists": staircase("  "),
    "nested quotes": staircase("> "),
    "quotes, cut short": repeated("> # Kiln\nThe glaze w{n}.\n"),
    "many fences": repeated("```sh\nfire w{n}\n```\n\n"),
    "unclosed fences": repeated("```sh\nfire w{n}\n"),
    "conflicts": repeated("<<<<<<< ours\n- kiln w{n}\n=======\n- glaze w{n}\n>>>>>>> theirs\n"),
    "regions": repeated("<!-- memidx:begin -->\n- kiln w{n}\n<!-- memidx:end 0 -->\n"),
    "regions in conflicts": repeated("<<<<<<< a\n<!-- memidx:begin -->\n=======\n- kiln w{n}\n>>>>>>> b\n"),
    "end markers": repeated("- kiln w{n}\n<!-- memidx:end 0 -->\n", "<!-- memidx:begin -->\n"),
    "entries": repeated(ENTRY),
    "unclosed entries": repeated("kiln w{n} <!-- memidx id=\n"),
    "comments": repeated("<!-- kiln w{n} -->\n", "Glazes\n\n"),
    "blank lines": repeated("\n", "Glazes\n"),
    "index lines": repeated("- [Kiln {n}](memory/a.md#kiln-{n})\n"),
    "front matter": repeated("key{n}: kiln glaze\n", "---\n", "---\nThe kiln.\n"),
}
LINES = {
    "English": repeated("The glaze w{n} is fired at cone six. "),
    "Chinese": repeated("窑炉每天晚上检查温度，記錄{n}。"),
    "Chinese, no stops": repeated("窑炉每天晚上检查温度"),
    "no spaces": repeated("kiln"),
    "one path": repeated("kiln/w{n}."),
    "digits": repeated("{n}"),
    "spaces": repeated(" ", "Kiln"),
    "indent": repeated(" "),
    "rule and spaces": repeated(" ", "---", "x\n"),
    "marker and spaces": repeated(" ", "<!-- memidx:end"),
    "entry's field": repeated("a", "- Kiln <!-- memidx id=1 ", " -->\n"),
    "link's fragment": repeated("](a.md#", "- ["),
    "accents": repeated("\u0301\u0316", "a"),
    **{mark: repeated(mark) for mark in ("[", "](", "<!--", "`", "~~", "|", "> ", "- ", "../")},
}
NEAR_SECRETS = {
    "password": repeated("password "),
    "password, joined": repeated("password:"),
    "token:": repeated("token: "),
    "login": repeated("login:ab/"),
    "mysql": repeated("mysql"),
    "-----BEGIN": repeated("-----BEGIN PRIVATE KEY-----\n"),
    "key and spaces": repeated(" ", "-----BEGIN PRIVATE KEY-----"),
    "digit runs": repeated("4111 {n}-"),
    "vendor prefixes": repeated("SG.sk-eyJ-"),
    "addresses": repeated("://a:b"),
    "secret columns": STRUCTURES["one wide table"],
}
MESSAGES = {
    "cues": repeated("Remember that we use Postgres {n}. No, I prefer tabs, not spaces. "),
    "Chinese cues": repeated("记住我们用 Redis {n}。不对，我喜欢简短的回答，以后都用中文。"),
    "cues, no stops": repeated("actually I always prefer vim and "),
    "quotation marks": repeated("'a \"b “c <d> "),
    "password": NEAR_SECRETS["password"],
    **{name: LINES[name] for name in ("English", "Chinese, no stops", "no spaces", "one path", "spaces", "<!--")},
}


def written(root: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return root


def adopted(root: Path, notes: str = NOTES) -> Workspace:
    return Workspace.init(written(root, {"MEMORY.md": "# Memory\n", FULL: notes}))


def init(root: Path, text: str) -> Action:
    """The text is in MEMORY.md, so it is parsed, moved, indexed and proved to be there."""
    return partial(Workspace.init, written(root, {"MEMORY.md": text, FULL: NOTES}))


def sync(root: Path, text: str) -> Action:
    """A third of the lines of the notes have changed."""
    workspace, lines = adopted(root, text), text.split("\n")
    written(root, {FULL: "\n".join(line + " again" * (n % 3 == 0 and bool(line)) for n, line in enumerate(lines))})
    return workspace.sync


def first_sync(root: Path, text: str) -> Action:
    workspace = adopted(root)
    written(root, {FULL: text})
    return workspace.sync


def undo(root: Path, text: str) -> Action:
    """Of a move, after later edits all through what was there before."""
    workspace = adopted(root, text)
    written(root, {"MEMORY.md": "## Clay\n\n" + "The clay rests for a week.\n\n" * 200})
    workspace.sync()
    lines = (root / FULL).read_text("utf-8").split("\n")
    written(root, {FULL: "\n".join(line + " again" * (n % 3 == 0 and "glaze" in line) for n, line in enumerate(lines))})
    return workspace.undo


def use(root: Path, text: str) -> Action:
    """Short calls on large notes."""
    workspace = adopted(root, text)
    return lambda: (
        workspace.search("kiln glaze 窑炉"),
        workspace.recall("how is the kiln glaze fired? 窑炉"),
        workspace.observe("The glaze is fired at cone six."),
        workspace.conflicts("The glaze is fired at cone nine"),
        workspace.add("fact", "The kiln is in the shed"),
        workspace.undo(),
    )


def review(root: Path, text: str) -> Action:
    return adopted(root, text).review


def turn(root: Path, text: str) -> Action:
    workspace = adopted(root)
    return lambda: (workspace.search(text), workspace.recall(text), workspace.observe(text))


def extract(root: Path, text: str) -> Action:
    return partial(adopted(root).extract, text)


def add(root: Path, text: str) -> Action:
    workspace = adopted(root)

    def action() -> None:
        with suppress(MemidxError):  # A refusal must be quick too.
            workspace.conflicts(text)
            workspace.add("fact", text)

    return action


def import_entries(root: Path, text: str) -> Action:
    entries = [{"type": "fact", "content": line} for line in text.splitlines()]
    written(root, {"store.json": json.dumps({"entries": entries})})
    return partial(adopted(root).import_entries, root / "store.json")


def import_note(root: Path, text: str) -> Action:
    written(root, {"theirs.md": text})
    return partial(adopted(root / "own").import_entries, root / "theirs.md", imported_from="Ana", skip_refused=True)


def replay(root: Path, text: str) -> Action:
    rows = ({"role": role, "content": line} for line in text.splitlines() for role in ("user", "assistant"))
    written(root, {"chat.jsonl": "\n".join(map(json.dumps, rows))})
    return partial(adopted(root).replay, root / "chat.jsonl")


def masking(_: Path, text: str) -> Action:
    return partial(mask, text)


def cases() -> Iterator[Case]:
    def each(label: str, scene: Scene, shapes: dict[str, Shape], size: int, *names: str) -> Iterator[Case]:
        return (Case(f"{label}: {name}", scene, shapes[name], size) for name in names or shapes)

    yield from each("init", init, STRUCTURES, 8000)
    yield from each("init, one line", init, LINES, 15_000)
    yield from each("sync", sync, STRUCTURES, 8000, "many sections", "one long list", "entries")
    yield Case("sync: conflict markers", first_sync, repeated("=======\n", "<<<<<<< a\n", ">>>>>>> b\n"), 20_000)
    yield from each("undo", undo, STRUCTURES, 8000, "many paragraphs", "one long list")
    yield from each("calls on", use, STRUCTURES, 8000, "many sections", "one long table", "entries")
    yield from each("calls on one line", use, LINES, 8000, "English", "Chinese", "<!--")
    yield from each("mask", masking, NEAR_SECRETS, 30_000)
    yield from each("search, recall, observe", turn, MESSAGES, 4000)
    # Of a message over 1,000 characters, only the ends are read as the person's own words.
    yield from each("extract, read whole", extract, MESSAGES, 90, "cues", "Chinese cues")
    yield from each("extract", extract, MESSAGES, 2000)
    yield from each("conflicts, add", add, MESSAGES, 1900)
    yield from each("import_entries", import_entries, STRUCTURES, 3000, "one long list")
    yield from each("import a note", import_note, STRUCTURES, 1500, "one long list", "one long table")
    yield from each("review", review, STRUCTURES, 8000, "many sections", "one long list", "one long table")
    yield from each("review of one line", review, LINES, 8000, "English", "Chinese", "one path", "digits", "../", "~~")
    yield from each("replay", replay, STRUCTURES, 2000, "one long list")


def seconds(case: Case, size: int, scratch: Path) -> float:
    action = case.scene(Path(tempfile.mkdtemp(dir=scratch)), case.shape(size))
    gc.collect()
    start = time.process_time()
    action()
    return time.process_time() - start


def warm_up(scratch: Path) -> None:
    """Libraries and word lists load on first use, which would flatter the first ratios."""
    for scene in (init, use, turn, extract):
        for name in ("cues", "Chinese cues"):
            seconds(Case(name, scene, MESSAGES[name], 0), 5000, scratch)
    gc.freeze()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the cases whose name has one of these")
    names = parser.parse_args().names or [""]
    failed = []
    print(f"{'case':48}{'N':>7}{'at N':>13}{'at 10 N':>13}{'ratio':>8}")
    with scratch_home() as scratch:
        warm_up(scratch)
        for case in (case for case in cases() if any(name in case.name for name in names)):
            small = large = float("inf")
            for _ in range(TRIES):
                small = min(small, seconds(case, case.size, scratch))
                large = min(large, seconds(case, 10 * case.size, scratch))
                if (ratio := large / max(small, SHORTEST)) <= WORST_RATIO:
                    break
            else:
                failed.append(case.name)
            print(f"{case.name:48}{case.size:7}{small * 1000:10.1f} ms{large * 1000:10.1f} ms{ratio:8.1f}", flush=True)
    if failed:
        print(f"Over {WORST_RATIO} times the cost for ten times the input: {'; '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
