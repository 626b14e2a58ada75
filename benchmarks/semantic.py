"""Recall by meaning beside recall by words alone, with the real model, in one run.

    semantic.py [DATA_FOLDER] [--only NAME...]

Without a data folder, only the cross-language questions and the costs are measured.
"""

import argparse
import json
import os
import random
import resource
import statistics
import tempfile
import time
from pathlib import Path

from replay import Pool

from indexer import Workspace
from indexer.semantic import model, service

CASES = Path(__file__).parent / "cases" / "cross-language"


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def percent(values):
    return 100 * statistics.fmean(values)


def both(workspace, measure):
    """A measure's values by words alone, and then by meaning too."""
    plain = list(measure())
    workspace.enable_semantic()
    fused = list(measure())
    workspace.disable_semantic()
    return plain, fused


def cross_language(scratch, name):
    cases = rows(CASES / f"{name}.jsonl")
    root = Path(tempfile.mkdtemp(dir=scratch))
    (root / "MEMORY_FULL.md").write_text(
        "# Memory\n" + "".join(f"\n## {c['topic']}\n\n{c['note']}\n" for c in cases), "utf-8"
    )
    workspace, times = Workspace.init(root), []

    def found():
        for case in cases:
            start = time.perf_counter()
            blocks = workspace.recall(case["question"], os.urandom(4).hex(), automated=True).blocks
            times.append(time.perf_counter() - start)
            yield case["topic"] in [block.topic for block in blocks[:3]]

    plain, fused = both(workspace, found)
    for label, is_english in (("English questions", True), ("Chinese questions", False)):
        own = [n for n, case in enumerate(cases) if case["question"].isascii() == is_english]
        yield f"cross-language, {name}: {label}", [plain[n] for n in own], [fused[n] for n in own]
    print(
        f"  a turn: {1000 * statistics.median(times[: len(cases)]):.1f} ms by words, "
        f"{1000 * statistics.median(times[len(cases) :]):.1f} ms by meaning"
    )


def locomo(scratch, data):
    blocks, turns = rows(data / "locomo/blocks.jsonl"), rows(data / "locomo/turns.jsonl")
    plain, fused = [], []
    for name in sorted({block["workspace"] for block in blocks}):
        pool = Pool(scratch, [block for block in blocks if block["workspace"] == name])
        own = [turn for turn in turns if turn["workspace"] == name and turn["kind"] == "grounded"]
        results = both(
            pool.workspace,
            lambda pool=pool, own=own: (
                len(p.wanted & set(p.texts[:5])) / len(p.wanted) for p in pool.play(own, False)
            ),
        )
        plain, fused = plain + results[0], fused + results[1]
    yield "locomo: recall@5", plain, fused


def conversations(scratch, data, name, quiet=()):
    pool, turns = Pool(scratch, rows(data / name / "blocks.jsonl")), rows(data / name / "turns.jsonl")
    if name == "drcd":
        turns = [{**turn, "conversation": n // 20} for n, turn in enumerate(random.Random(0).sample(turns, 1000))]

    def hits(top=3, **options):
        return [
            bool(p.wanted & set(p.texts[:top])) for p in pool.play(turns, **options) if p.turn["kind"] == "grounded"
        ]

    def measure():
        yield "hit@3", hits()
        if quiet:
            yield "hit@3 without replies", hits(replies=False)
        if name == "doc2dial-switch":
            yield "within 800 tokens", hits(None, budget=800)
        for other, group in quiet:
            asked = [{**turn, "gold": []} for turn in rows(data / other / "turns.jsonl") if turn.get("group") == group]
            yield f"silent on {other}", [not played.texts for played in pool.play(asked, False, 800)]

    for (label, plain), (_, fused) in zip(*both(pool.workspace, measure), strict=True):
        yield f"{name}: {label}", plain, fused


def share_one_model():
    """Loading it for each workspace would be most of the run."""
    loaded, load = {}, model.Model
    model.Model = lambda name, may_download: loaded.get(name) or loaded.setdefault(name, load(name, may_download))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    os.environ.setdefault("HF_HOME", str(Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")))
    share_one_model()
    service._LATE_AFTER = 60  # Or a busy machine would lower the figures.
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("STATE", "CACHE", "CONFIG")})
        runs, data = {name: cross_language(scratch, name) for name in ("tuning", "unseen")}, arguments.data
        if data:
            runs["locomo"] = locomo(scratch, data)
            runs["doc2dial"] = conversations(
                scratch, data, "doc2dial-switch", [("smalltalk-en", "phatic"), ("locomo", None)]
            )
            runs["kdconv"] = conversations(scratch, data, "kdconv", [("smalltalk-zh", "phatic")])
            runs.update({name: conversations(scratch, data, name) for name in ("crosswoz", "drcd")})
        for name in arguments.only or runs:
            for label, plain, fused in runs[name]:
                print(f"{label:52} words {percent(plain):5.1f}  with meaning {percent(fused):5.1f}", flush=True)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
