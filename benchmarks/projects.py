"""Many projects under one set-up: the watchers' memory, the hook's time, and what a personal memory adds.

python benchmarks/projects.py SESSIONS_FOLDER

The watchers' memory is read from /proc, so this needs Linux.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, median

from datasets import records, scratch_home
from sessions import Project, judged, projects, through_the_hook, workspace_of

from indexer import Workspace
from indexer.config.folders import state_folder
from indexer.hosts.server import ask, stop_watcher
from indexer.text.size import estimate_tokens

_HOOK = [str(Path(sys.executable).with_name("memidx-hook")), "claude-code", "--any-project"]
_TURNS = 15


def hook_seconds(folder: Path, **fields: object) -> float:
    payload = json.dumps({"session_id": "s", "cwd": str(folder), **fields}).encode()
    started = time.perf_counter()
    subprocess.run(_HOOK, input=payload, capture_output=True, check=True)
    return time.perf_counter() - started


def bare_python_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "pass"], check=True)
    return time.perf_counter() - started


def print_hook_time(label: str, folder: Path, project: Project) -> None:
    ours, bare = [], []
    for turn in project.turns[:40]:
        ours.append(hook_seconds(folder, hook_event_name="UserPromptSubmit", prompt=turn["message"]))
        time.sleep(0.05)  # The watcher records the turn after it has answered.
        bare.append(bare_python_seconds())
    print(f"The hook {label}: {median(ours) / median(bare):.1f} times a bare Python start")


def measure_watchers(scratch: Path, everything: list[Project]) -> None:
    """Each project gets prompts, replies and an edit, so that its watcher has loaded all that it will."""
    os.environ.pop("MEMIDX_AUTOSTART", None)
    roots = [workspace_of(scratch, {"memory": project.notes}).path for project in everything]
    try:
        for root, project in zip(roots, everything, strict=True):
            hook_seconds(root, hook_event_name="SessionStart")
            while not ask(root, "ping"):
                time.sleep(0.1)
            for turn in project.turns[:_TURNS]:
                hook_seconds(root, hook_event_name="UserPromptSubmit", prompt=turn["message"])
                hook_seconds(root, hook_event_name="Stop", last_assistant_message=turn["reply"])
            (root / "memory/new.md").write_text(f"# A new note\n\n{project.turns[0]['message']}\n", "utf-8")
        time.sleep(3)
        ids = {(state_folder(root) / "watch.pid").read_text() for root in roots}
        statuses = [Path(f"/proc/{pid}/status").read_text() for pid in ids]
        megabytes = sum(int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) for status in statuses) / 1024
        print(f"{len(roots)} projects in use: {megabytes:.0f} MB, in {len(ids)} process(es)")
        (scratch / "no memory").mkdir()
        print_hook_time("in a project", roots[0] / "memory", everything[0])
        print_hook_time("in a folder without memory", scratch / "no memory", everything[0])
        roots.append(personal_memory(scratch, everything[-1]).path)
        print_hook_time("in a project, with a personal memory", roots[0], everything[0])
    finally:
        for root in roots:
            stop_watcher(root)
        os.environ["MEMIDX_AUTOSTART"] = "0"


def personal_memory(scratch: Path, project: Project, with_cues: bool = False) -> Workspace:
    root = scratch / f"personal-{time.time_ns()}"
    shutil.copytree(project.notes, root / "memory", copy_function=shutil.copyfile)
    workspace = Workspace.init(root, personal=True)
    if with_cues:
        workspace.add_cues(records(project.notes.parent.parent, project.name, "cues"))
    return workspace


def measure_personal(scratch: Path, everything: list[Project]) -> None:
    """No coding turn needs a personal note, so all that is added to those is waste."""
    coding = [project for project in everything if project.group == "coding"]
    for with_cues in (False, True):
        wasted, given = [], []
        for person in (project for project in everything if project.group == "personal"):
            personal_memory(scratch, person, with_cues)
            for project in coding:
                added = through_the_hook(workspace_of(scratch, {"memory": project.notes}), project)
                wasted += [estimate_tokens("".join(text.partition("Personal memory, ")[1:])) for text in added]
            played = judged(person, through_the_hook(workspace_of(scratch, {"memory": coding[0].notes}), person))
            given += [one.given for one in played if one.turn["label"] == "needed"]
        print(
            f"A personal memory {'with' if with_cues else 'without'} cues: in {100 * fmean(map(bool, wasted)):.0f}% of",
            f"coding turns, {fmean(wasted):.0f} tokens a turn; given to {100 * fmean(given):.0f}% of its own questions",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    everything = projects(parser.parse_args().data)
    with scratch_home() as scratch:
        measure_watchers(scratch, everything)
        measure_personal(scratch, everything)


if __name__ == "__main__":
    main()
