"""What the hook does about corrections and lasting facts that are said in passing, on labelled cases.

    remarks.py [--wrong] FOLDER

The folder has remarks.jsonl. Each case gets a workspace of its own, with its notes as bullets.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from datasets import Record, scratch_home
from sessions import Project, through_the_hook

from indexer import Workspace
from indexer.learn import inbox
from indexer.text import frames
from indexer.workspace import open_workspace_of


def outcome(root: Path, case: Record) -> str:
    (root / "memory").mkdir(parents=True)
    sections = (f"## Note {number}\n\n- {note}\n" for number, note in enumerate(case["notes"]))
    (root / "memory/MEMORY_FULL.md").write_text("\n".join(sections), "utf-8")
    workspace = Workspace.init(root)
    turn = {"conversation": 1, "turn": 1, "message": case["message"], "reply": ""}
    (added,) = through_the_hook(workspace, Project("coding", "", root, [turn]))
    inbox.read_all(open_workspace_of(workspace))
    if frames.REQUEST_TO_ADD in added:
        return "asked to add"
    if frames.REQUEST in added:
        is_right = case["wrong"] is not None and f")\n> {case['notes'][case['wrong']]}" in added
        return "asked to correct" if is_right else "asked to correct another note"
    return "stored" if workspace.list_entries() else "nothing"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--wrong", action="store_true", help="print each case that went wrong")
    options = parser.parse_args()
    wanted = {"correction": "asked to correct", "fact": "asked to add", "none": "nothing"}
    counts: dict[str, Counter[str]] = {label: Counter() for label in wanted}
    with scratch_home() as scratch:
        for number, line in enumerate((options.folder / "remarks.jsonl").read_text("utf-8").splitlines()):
            case = json.loads(line)
            result = outcome(scratch / str(number), case)
            counts[case["label"]][result] += 1
            if options.wrong and result != wanted[case["label"]]:
                print(f"{case['label']}, {result}: {case['message']}")
    for label, results in counts.items():
        print(f"{label:11}{results.total():4} cases:", ", ".join(f"{name} {n}" for name, n in results.most_common()))


if __name__ == "__main__":
    main()
