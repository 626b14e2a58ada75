"""Adopts each project of the sessions, replays its prompts over three weeks, and prints its index and its review.

python benchmarks/upkeep.py DATA_FOLDER
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from datasets import Record, scratch_home
from sessions import projects, workspace_of

from indexer import clock
from indexer.text.size import estimate_tokens

_DAYS = 21


def chat(turns: list[Record]) -> Iterator[str]:
    for number, turn in enumerate(turns):
        days_ago = _DAYS - (_DAYS - 1) * number / len(turns)
        when = {"session": turn["conversation"], "ts": clock.stamp(clock.now() - days_ago * 86400)}
        yield json.dumps({"role": "user", "content": turn["message"], **when})
        if turn["reply"]:
            yield json.dumps({"role": "assistant", "content": turn["reply"], **when})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    all_lines: list[int] = []
    with scratch_home() as scratch:
        for project in projects(parser.parse_args().data):
            workspace = workspace_of(scratch, {"memory": project.notes})
            index = (workspace.path / "MEMORY.md").read_text("utf-8")
            lines = [estimate_tokens(line) for line in index.split("\n") if line.startswith("- ")]
            all_lines += lines
            (scratch / "chat.jsonl").write_text("\n".join(chat(project.turns)), "utf-8")
            workspace.replay(scratch / "chat.jsonl")
            review = workspace.review()
            size = f"{estimate_tokens(index)} tokens, {fmean(lines):.1f} a line"
            print(f"{project.group}/{project.name}: {size}; the review saves {review.tokens_saved}")
            for proposal in review.proposals:
                print(f"    {proposal.action} {proposal.topic}")
    print(f"All lines: {fmean(all_lines):.1f} tokens")


if __name__ == "__main__":
    main()
