"""Precision and recall of `conflicts` and `extract` on labelled cases.

    rules.py [--wrong] FOLDER...

Each folder has conflicts.jsonl and extract.jsonl. A conflict case stores one statement in a workspace of its own and
asks about the other, so finding the candidate is measured too.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path

from indexer import Workspace


def cases(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def language(text):
    return "English" if sum(ord(character) > 0x3000 for character in text) < 2 else "Chinese"


def conflicts(workspace, case):
    (workspace.path / "memory/MEMORY_FULL.md").write_text(f"# Memory\n\n## Notes\n\n- {case['a']}\n", "utf-8")
    found = bool(workspace.conflicts(case["b"]))
    counts = Counter(said=found, right=found and case["conflict"], wanted=case["conflict"])
    counts["recalled"] = counts["right"]
    return language(case["a"]), counts, found


def extract(workspace, case):
    """A finding is right if it holds the key words of a labelled memory. Its type is counted apart."""
    found = workspace.extract(case["message"])

    def holds(entry, memory):
        return all(word.lower() in entry.content.lower() for word in memory["words"])

    counts = Counter(said=len(found), wanted=len(case["expect"]))
    counts["right"] = sum(any(holds(entry, memory) for memory in case["expect"]) for entry in found)
    counts["recalled"] = sum(any(holds(entry, memory) for entry in found) for memory in case["expect"])
    counts["typed"] = sum(any(holds(e, m) and e.type == m["type"] for m in case["expect"]) for e in found)
    return language(case["message"]), counts, [entry.content for entry in found]


def report(name, counts):
    typed = f"  type right {counts['typed'] / counts['right']:6.1%}" if counts["typed"] else ""
    print(
        f"{name:20} {counts['cases']:4} cases  precision {counts['right'] / max(1, counts['said']):6.1%} "
        f"({counts['right']}/{counts['said']})  recall {counts['recalled'] / max(1, counts['wanted']):6.1%} "
        f"({counts['recalled']}/{counts['wanted']}){typed}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--wrong", action="store_true", help="print each case that went wrong")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("STATE", "CACHE", "CONFIG")})
        workspace = Workspace.init(f"{scratch}/workspace")
        for judge in (conflicts, extract):
            totals = {"English": Counter(), "Chinese": Counter()}
            for case in (case for folder in arguments.folders for case in cases(folder / f"{judge.__name__}.jsonl")):
                spoken, counts, answer = judge(workspace, case)
                totals[spoken] += counts + Counter(cases=1)
                if arguments.wrong and (counts["right"] < counts["said"] or counts["recalled"] < counts["wanted"]):
                    print(json.dumps([*case.values(), answer], ensure_ascii=False))
            report(judge.__name__, sum(totals.values(), Counter()))
            for spoken, counts in totals.items():
                report(f"  {spoken}", counts)


if __name__ == "__main__":
    main()
