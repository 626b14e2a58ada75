"""Replays working sessions through the hook's code, and measures what reaches the model, beside SQLite FTS5.

python benchmarks/sessions.py DATA_FOLDER [--recall quiet|balanced|eager] [--cues [SHARE]] [--tools] [--hits]
                              [--trace FILE]

docs/benchmarks.md defines the figures and describes the folder.
"""

import argparse
import json
import random
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from datasets import Fts5, Record, records, scratch_home

from indexer import Workspace
from indexer.hosts.answering import answer
from indexer.search.view import View
from indexer.text import frames
from indexer.text.size import estimate_tokens
from indexer.wire import HookScope
from indexer.workspace import open_workspace_of

# Claude Code keeps what was added to earlier turns, and OpenClaw does not.
HOST_OF_GROUP = {"coding": "claude-code", "personal": "openclaw", "actions": "claude-code"}
_NAMED_LINES = re.compile(r"(memory/\S+?\.md):(\d+)-(\d+)")
_LONGEST_POINTER = 60  # Lines.
_SHORTEST_LINE = 12  # Letters. A shorter line could be in the text by chance.


class Project(NamedTuple):
    group: str
    name: str
    notes: Path
    turns: list[Record]


class Played(NamedTuple):
    turn: Record
    added: str
    given: bool
    reached: bool


def projects(data: Path, groups: Iterable[str] = ("coding", "personal")) -> list[Project]:
    return [
        Project(group, folder.name, folder / "memory", records(data / group, folder.name, "turns"))
        for group in groups
        for folder in sorted((data / group).glob("*/"))
    ]


def workspace_of(scratch: Path, notes: dict[str, Path], recall: str = "balanced") -> Workspace:
    """`notes` has each folder of notes by its place in the workspace."""
    root = Path(tempfile.mkdtemp(dir=scratch))
    for place, folder in notes.items():
        shutil.copytree(folder, root / place, copy_function=shutil.copyfile)
    (root / "memidx.toml").write_text(f'recall = "{recall}"\n')
    return Workspace.init(root)


def cued_workspace(scratch: Path, project: Project, share: float, recall: str = "balanced", seed: int = 0) -> Workspace:
    """A project's workspace, with its cues on a random share of the passages."""
    workspace = workspace_of(scratch, {"memory": project.notes}, recall)
    if share:
        lines = records(project.notes.parent.parent, project.name, "cues")
        workspace.add_cues(random.Random(seed).sample(lines, round(share * len(lines))))
    return workspace


def view_of(workspace: Workspace) -> View:
    with open_workspace_of(workspace).call() as call:
        return call.view()


def blocks_at(view: View, ranges: list[Record], folder: str = "memory") -> set[int]:
    return {
        number
        for lines in ranges
        for number in view.by_path.get(lines["path"].replace("memory", folder, 1), ())
        if view.live[number].start_line <= lines["end_line"] and lines["start_line"] <= view.live[number].end_line
    }


def conversations(project: Project) -> Iterator[tuple[str, Iterable[Record]]]:
    return groupby(project.turns, key=lambda turn: f"{project.name}/{turn['conversation']}")


def tool_event(action: Record) -> Record:
    """What Claude Code reports when its agent has opened a file or run a command."""
    if "path" in action:
        return {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": action["path"]}}
    call = {"tool_name": "Bash", "tool_input": {"command": action["command"]}}
    if "error" in action:
        return {"hook_event_name": "PostToolUseFailure", "error": action["error"], **call}
    return {"hook_event_name": "PostToolUse", **call}


def through_the_hook(workspace: Workspace, project: Project, tools: bool = False) -> Iterator[str]:
    """What is added to each turn. With `tools`, that includes what the files that the agent opened have brought."""
    host = HOST_OF_GROUP[project.group]

    def send(payload: Record) -> str:
        outputs: list[bytes] = []
        printed = answer(open_workspace_of(workspace), host, HookScope(), json.dumps(payload).encode(), outputs.append)
        printed()
        output = json.loads(outputs[0] or "{}")
        return output.get("prependContext") or output.get("hookSpecificOutput", {}).get("additionalContext", "")

    for session, turns in conversations(project):
        for turn in turns:
            turn_id, folder = f"{session}/{turn['turn']}", str(workspace.path)
            if host == "openclaw":
                context = {"runId": turn_id, "sessionKey": "agent:main:main", "sessionId": session}
                context["workspaceDir"] = folder
                prompt = {"prompt": turn["message"], "messages": [{"role": "assistant"}]}
                reply = {"messages": [{"role": "assistant", "content": turn["reply"]}]}
                yield send({"hook": "before_prompt_build", "event": prompt, "ctx": context})
                send({"hook": "agent_end", "event": reply, "ctx": context})
            else:
                common = {"session_id": session, "prompt_id": turn_id, "cwd": folder}
                events = [tool_event({"path": path}) for path in turn.get("files", ()) if tools]
                if "message" in turn:
                    events.insert(0, {"hook_event_name": "UserPromptSubmit", "prompt": turn["message"]})
                else:
                    events.append(tool_event(turn))
                yield "\n".join(filter(None, [send(event | common) for event in events]))
                send({"hook_event_name": "Stop", "last_assistant_message": turn.get("reply", ""), **common})


def through_fts5(workspace: Workspace, project: Project) -> Iterator[str]:
    """The three best blocks for each message, none of them twice where the host keeps them."""
    view = view_of(workspace)
    documents = [view.document(number) for number in view.live]
    fts5 = Fts5((document.heading, document.body) for document in documents)
    for _, turns in conversations(project):
        sent: set[int] = set()
        for turn in turns:
            text = " ".join(turn.get(field, "") for field in ("message", "command", "path", "error"))
            best = [place for place in fts5.run(fts5.expression(text), 3) if place not in sent]
            if project.group == "coding":
                sent.update(best)
            yield "\n".join(documents[place].text for place in best)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def judged(project: Project, additions: Iterable[str]) -> Iterator[Played]:
    context, conversation = "", None
    for added, turn in zip(additions, project.turns, strict=True):
        is_kept = project.group == "coding" and turn["conversation"] == conversation
        context, conversation = f"{context}\n{added}" if is_kept else added, turn["conversation"]
        shown = _letters(context)
        named = [(path, range(int(first), int(last) + 1)) for path, first, last in _NAMED_LINES.findall(context)]
        given = pointed_to = False
        for gold in turn["gold"]:
            lines = (project.notes.parent / gold["path"]).read_text("utf-8").split("\n")
            for number, line in list(enumerate(lines, 1))[gold["start_line"] - 1 : gold["end_line"]]:
                letters = _letters(line)[:200]
                given |= len(letters) >= _SHORTEST_LINE and not line.startswith("#") and letters in shown
                pointed_to |= any(
                    path == gold["path"] and number in span and len(span) <= _LONGEST_POINTER for path, span in named
                )
        yield Played(turn, added, given, given or pointed_to)


def asks_the_agent(added: str) -> bool:
    return any(line.startswith(frames.REQUEST) for line in added.splitlines())


def print_figures(label: str, played: list[Played]) -> None:
    needed = [one for one in played if one.turn["label"] == "needed"]
    needless = [one for one in played if one.turn["label"] == "none"]
    figures = {
        "given": 100 * fmean(one.given for one in needed),
        "reached": 100 * fmean(one.reached for one in needed),
        "silent": 100 * fmean(not one.added for one in needless),
        "waste": fmean(estimate_tokens(one.added) for one in needless),
        "tokens": fmean(estimate_tokens(one.added) for one in played),
        "asked": sum(map(asks_the_agent, (one.added for one in played))),
    }
    print(f"{label:22}{len(needed):4} needed", *(f"{name} {value:3.0f}" for name, value in figures.items()), flush=True)


def measure_recall(scratch: Path, everything: list[Project], options: argparse.Namespace) -> list[Played]:
    trace = []
    for group, members in groupby(everything, key=lambda project: project.group):
        ours, baseline = [], []
        for project in members:
            workspace = cued_workspace(
                scratch, project, 0 if group == "actions" else options.cues, options.recall, options.seed
            )
            played = list(judged(project, through_the_hook(workspace, project, options.tools)))
            print_figures(f"  {project.name}", played)
            ours += played
            baseline += judged(project, through_fts5(workspace, project))
        print_figures(f"{group}: memidx", ours)
        print_figures(f"{group}: FTS5", baseline)
        trace += ours
    return trace


def measure_hits(scratch: Path, everything: list[Project]) -> None:
    """Each project in a workspace of its own, and then in one that holds the notes of all."""
    pooled = workspace_of(scratch, {f"memory/{n}": project.notes for n, project in enumerate(everything)})
    for label in ("own notes", f"{pooled.status().topics} topics"):
        for group in ("coding", "personal"):
            right, found, quiet, used = [], [], [], []
            for place, project in enumerate(everything):
                if project.group != group:
                    continue
                workspace, folder = pooled, f"memory/{place}"
                if label == "own notes":
                    workspace, folder = workspace_of(scratch, {"memory": project.notes}), "memory"
                view, all_hits, all_gold = view_of(workspace), set(), set()
                for session, turns in conversations(project):
                    for turn in turns:
                        hits = set(workspace.recall(turn["message"], session).hits)
                        hits.update(workspace.observe(turn["reply"], session).hits)
                        gold = {view.live[n].topic for n in blocks_at(view, turn["gold"], folder)}
                        harmless = {view.live[n].topic for n in blocks_at(view, turn["optional"], folder)}
                        if turn["label"] == "none":
                            quiet.append(not hits)
                        else:
                            right += [topic in gold | harmless for topic in hits]
                        if turn["label"] == "needed":
                            found.append(bool(hits & gold))
                        all_hits |= hits
                        all_gold |= gold
                used += [topic in all_hits for topic in all_gold]
            figures = {"right": right, "found": found, "none": quiet, "topics": used}
            print(f"{group}, {label:12}", *(f"{name} {100 * fmean(values):3.0f}" for name, values in figures.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recall", choices=("quiet", "balanced", "eager"), default="balanced")
    parser.add_argument("--cues", type=float, nargs="?", const=1, default=0, help="give this share of passages cues")
    parser.add_argument("--seed", type=int, default=0, help="chooses which passages those are")
    parser.add_argument("--tools", action="store_true", help="replay the agent's tool calls too")
    parser.add_argument("--hits", action="store_true", help="measure hits against the labels instead")
    parser.add_argument("--trace", type=Path, help="write each turn, with what was added, as JSON Lines")
    options = parser.parse_args()
    with scratch_home() as scratch:
        if options.hits:
            measure_hits(scratch, projects(options.data))
            return
        groups = ("coding", "actions") if options.tools else ("coding", "personal")
        played = measure_recall(scratch, projects(options.data, groups), options)
    if options.trace:
        lines = (
            json.dumps({**one._asdict(), **one.turn, "turn": one.turn["turn"]}, ensure_ascii=False) for one in played
        )
        options.trace.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main()
