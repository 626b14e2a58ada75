"""Measures what is recalled, on public conversations and beside SQLite FTS5. All figures are percentages.

python benchmarks/quality.py DATA_FOLDER [ranking] [silence] [signals] [hits] [small]
"""

import argparse
import random
import shutil
import traceback
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from statistics import fmean

from datasets import Record, records, scratch_home
from replay import Played, Pool, topic_name

from indexer import Workspace
from indexer.recall.weights import CHOSEN_SIGNALS, FITTED_SIGNALS

HERE = Path(__file__).resolve().parent
CONVERSATIONS = ("doc2dial-switch", "kdconv", "crosswoz")


def found(played: Iterable[Played], top: int | None = 3) -> float:
    return 100 * fmean(bool(p.wanted & set(p.texts[:top])) for p in played if p.turn["kind"] == "grounded")


def recall_at_5(played: Iterable[Played]) -> float:
    return 100 * fmean(len(p.wanted & set(p.texts[:5])) / len(p.wanted) for p in played)


def silent(played: Iterable[Played]) -> float:
    return 100 * fmean(not p.texts for p in played if p.turn["kind"] == "quiet")


def in_sessions(turns: list[Record]) -> list[Record]:
    """Unrelated questions, twenty to a session."""
    shuffled = random.Random(0).sample(turns, min(1000, len(turns)))
    return [{**turn, "conversation": number // 20} for number, turn in enumerate(shuffled)]


def row(label: str, *figures: float) -> None:
    print(f"{label:58}" + "".join(f"{figure:9.1f}" for figure in figures), flush=True)


@contextmanager
def without(*signals: str) -> Iterator[None]:
    with ExitStack() as stack:
        for signal in signals:
            weights = FITTED_SIGNALS if signal in FITTED_SIGNALS else CHOSEN_SIGNALS
            stack.callback(weights.update, {signal: weights[signal]})
            weights[signal] = 0
        yield


class Suite:
    def __init__(self, data: Path, scratch: Path) -> None:
        self.scratch = scratch
        self.turns = cache(lambda name: records(data, name, "turns"))
        self.blocks = cache(lambda name: records(data, name, "blocks"))
        self.pool = cache(lambda name: Pool(scratch, self.blocks(name)))
        self.played = cache(lambda name, replies: list(self.pool(name).play(self.turns(name), replies)))

    def ranking(self) -> None:
        print(f"{'':58}   memidx     FTS5")
        for name in CONVERSATIONS:
            plain = found(self.pool(name).baseline(self.turns(name)))
            row(f"{name}: hit@3", found(self.played(name, True)), plain)
            row(f"{name}: hit@3 without replies", found(self.played(name, False)), plain)
        pool, turns = self.pool("doc2dial-switch"), self.turns("doc2dial-switch")
        played = list(pool.play(turns, budget=800))
        row("doc2dial-switch: within 800 tokens (FTS5: top five)", found(played, None), found(pool.baseline(turns), 5))
        row("doc2dial-switch: mean tokens a turn (not a percentage)", fmean(p.tokens for p in played))
        pool, turns = self.pool("drcd"), in_sessions(self.turns("drcd"))
        row("drcd: hit@3, every turn on a new subject", found(pool.play(turns)), found(pool.baseline(turns)))
        apart, together, plain = [], [], []
        for name, blocks in groupby(self.blocks("locomo"), lambda block: block["workspace"]):
            pool = Pool(self.scratch, list(blocks))
            turns = [turn for turn in self.turns("locomo") if turn["workspace"] == name and turn["kind"] == "grounded"]
            apart += pool.play(turns)
            together += pool.play(in_sessions(turns))
            plain += pool.baseline(turns)
        row("locomo: recall@5", recall_at_5(apart), recall_at_5(plain))
        row("locomo: recall@5, shuffled into sessions of 20", recall_at_5(together), recall_at_5(plain))

    def silence(self) -> None:
        print(f"{'silent on':58}   memidx     FTS5  mid-chat")
        for label, source, group, name in (
            ("English small talk", "smalltalk-en", "phatic", "doc2dial-switch"),
            ("Chinese small talk", "smalltalk-zh", "phatic", "kdconv"),
            ("English questions on other subjects", "locomo", None, "doc2dial-switch"),
            ("Chinese questions on other subjects", "drcd", None, "crosswoz"),
        ):
            pool = self.pool(name)
            quiet = [{**turn, "kind": "quiet"} for turn in self.turns(source) if turn.get("group") == group][:1000]
            mixed = []
            for turn, interruption in zip(self.turns(name), random.Random(0).choices(quiet, k=1500), strict=False):
                mixed += [turn, *[{**interruption, "conversation": turn["conversation"]}] * (turn["turn"] % 4 == 3)]
            row(label, silent(pool.play(quiet)), silent(pool.baseline(quiet)), silent(pool.play(mixed)))

    def signals(self) -> None:
        print(f"{'hit@3 with':58} doc2dial   kdconv crosswoz")
        carried = ("carried block", "carried topic")
        for label, off in (("the message", (*carried, "share", "current topic")), ("and shares", carried)):
            with without(*off):
                row(label, *(found(self.pool(name).play(self.turns(name), replies=False)) for name in CONVERSATIONS))
        row("and carried scores", *(found(self.played(name, False)) for name in CONVERSATIONS))
        row("and replies", *(found(self.played(name, True)) for name in CONVERSATIONS))
        with without("share", "current topic"):
            row("all but shares", *(found(self.pool(name).play(self.turns(name))) for name in CONVERSATIONS))

    def hits(self) -> None:
        print(f"{'against the labelled topic':58}precision   recall switches")
        for name in CONVERSATIONS:
            labelled = [played for played in self.played(name, True) if played.turn.get("topic")]
            right = sum(topic_name(played.turn) in played.hits for played in labelled)
            runs = [list(run) for _, run in groupby(labelled, lambda p: (p.turn["conversation"], p.turn["topic"]))]
            followed = [
                any(played.topic == topic_name(played.turn) for played in run[:3])
                for before, run in pairwise(runs)
                if len(run) >= 3 and before[0].turn["conversation"] == run[0].turn["conversation"]
            ]
            hits = sum(len(played.hits) for played in labelled)
            row(name, 100 * right / hits, 100 * right / len(labelled), 100 * fmean(followed))

    def small(self) -> None:
        print(f"{'five topics to a workspace':58}   memidx     FTS5")
        chance = random.Random(0)
        for name in CONVERSATIONS[:2]:
            ours, plain = [], []
            conversations = [list(turns) for _, turns in groupby(self.turns(name), lambda turn: turn["conversation"])]
            for turns in chance.sample(conversations, 50):
                gold = {block for turn in turns for block in turn["gold"]}
                topics = {block["topic"] for block in self.blocks(name) if block["id"] in gold}
                while len(topics) < 5:
                    topics.add(chance.choice(self.blocks(name))["topic"])
                pool = Pool(self.scratch, [block for block in self.blocks(name) if block["topic"] in topics])
                ours += pool.play(turns)
                plain += pool.baseline(turns)
            row(f"{name}: hit@1", found(ours, 1), found(plain, 1))
        self._example_workspace()

    def _example_workspace(self) -> None:
        shutil.copytree(HERE.parent / "memory", self.scratch / "example/memory")
        workspace = Workspace.init(self.scratch / "example")
        cases = [line.split("\t") for line in (HERE / "example_prompts.tsv").read_text("utf-8").splitlines()[1:]]
        stack = "".join(traceback.format_stack())
        trace = f"Traceback (most recent call last):\n{stack * (20_000 // len(stack) + 1)}KeyError: 'name'\n\n"
        for label, before in (("", ""), (", after a 20 KB stack trace", trace)):
            first = [(want, workspace.recall(before + text, dry_run=True).blocks[:1]) for want, text in cases]
            right = [[block.topic for block in got] == [want] for want, got in first if want != "-"]
            row(f"example: right topic first{label}", 100 * fmean(right))
            row(
                f"example: silent when none is needed{label}",
                100 * fmean(not got for want, got in first if want == "-"),
            )


def main() -> None:
    parts = ("ranking", "silence", "signals", "hits", "small")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=parts)
    options = parser.parse_args()
    with scratch_home() as scratch:
        suite = Suite(options.data, scratch)
        for part in options.parts:
            if part not in parts:
                parser.error(f"{part} is not one of {', '.join(parts)}")
            getattr(suite, part)()
            print()


if __name__ == "__main__":
    main()
