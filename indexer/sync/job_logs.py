"""Finds what a scheduled job writes into the daily notes again and again, which is worth one index line in all."""

import re
from collections import Counter, defaultdict

from indexer.notes.model import is_bare_date
from indexer.sync.listed_topics import DAILY, Topic

_FEWEST_RUNS = 3
_RUNS_READ, _CHARS_READ = 7, 600
_ALIKE = 0.6  # The share of the runs' words that most of the runs have.
_WITH_A_DIGIT = re.compile(r"（?第 ?\d+ ?\w）?|[!-~]{0,40}\d[!-~]*")
_WORD = re.compile(r"[a-z]{2,}|[^\W\d_a-z]")


def job_logs(topics: list[Topic]) -> dict[Topic, str]:
    """The topics that are runs of a job, each with the job's name: its own, less any number or id."""
    by_name: dict[str, list[Topic]] = defaultdict(list)
    for topic in topics:
        if topic.rank == DAILY and not is_bare_date(topic.name):
            by_name[" ".join(_WITH_A_DIGIT.sub("", topic.name).split())].append(topic)
    found = {}
    for name, runs in by_name.items():
        if name and sum(len(run.paths) for run in runs) >= _FEWEST_RUNS and _say_the_same(runs[:_RUNS_READ]):
            found.update(dict.fromkeys(runs, name if len(runs) > 1 else runs[0].name))
    return found


def _say_the_same(topics: list[Topic]) -> bool:
    texts: dict[tuple[str, str], str] = defaultdict(str)
    for topic in topics:
        for block in topic.blocks[: 4 * _RUNS_READ]:
            texts[topic.name, block.date] += f"{block.text[:_CHARS_READ]}\n"
    runs = [set(_WORD.findall(_WITH_A_DIGIT.sub("", text.lower()))) for text in list(texts.values())[:_RUNS_READ]]
    uses = Counter(word for run in runs for word in run)
    recurring = sum(count for count in uses.values() if 2 * count > len(runs))
    return len(runs) >= _FEWEST_RUNS and recurring >= _ALIKE * uses.total()
