"""Every writing operation is failed, killed, and raced by another program's save, at each of its I/O steps."""

import os
import re
import shutil
from collections import Counter
from difflib import unified_diff
from types import SimpleNamespace

import pytest
from faults import operations, steps
from helpers import FULL, everything_under, git, read, tree, write

from indexer import MemidxError, Workspace
from indexer.adoption import has_left
from indexer.notes import scan

pytestmark = [
    pytest.mark.parametrize("operation", operations.ALL, ids=lambda operation: operation.__name__),
    pytest.mark.filterwarnings("ignore:This process.*fork"),
]

FEWEST_STEPS, FEWEST_IN_THE_WORKSPACE = 40, 15
KINDS_OF_STEP = {"read", "open", "write", "fsync", "swap", "os.rename"}
_VARYING = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z(?: \w{6})?|\b[0-9a-f]{12}\b")


class Scene:
    """A workspace and its user's home, which can be put back as they were before the operation."""

    def __init__(self, operation, root, home):
        self.root, self.folders = root, (root, home)
        self.command, self.purged = operation(root), getattr(operation, "purges", None)
        self.written_before = self.lines()
        for folder in self.folders:
            shutil.copytree(folder, f"{folder.parent}/before-{folder.name}")
        self.command()
        self.clean, self.written_after, self.steps_to_undo = self.state(), self.lines(), self.history()
        outcome = self.run(lambda number, step: None)
        self.steps = outcome.steps
        assert not outcome.error and self.state() == self.clean
        assert len(self.steps) >= FEWEST_STEPS and {step.kind for step in self.steps} >= KINDS_OF_STEP

    def run(self, on_step):
        for folder in self.folders:
            shutil.rmtree(folder)
            shutil.copytree(f"{folder.parent}/before-{folder.name}", folder)
        return steps.run(self.command, self.folders, on_step)

    def finish(self, outcome):
        """As a user would: again if it failed, and a sync in the course of time."""
        if outcome.error:
            self.command()
        if not outcome.error and not has_left(self.root):
            Workspace(self.root).sync()

    def lines(self):
        """What people wrote, wherever it now stands, and also if it is struck out."""
        texts = (
            data.decode() for name, data in tree(self.root).items() if data and re.search(r"(?<!REVIEW)\.md$", name)
        )
        lines = re.sub(r"(?s)<!-- memidx:begin.*?memidx:end \w+ -->", "", "\n".join(texts)).split("\n")
        plain = (re.sub(r"~~| <!--.*|memory/", "", line) for line in lines if not line.startswith("#"))
        return Counter(_VARYING.sub("…", line) for line in plain if line.strip())

    def history(self):
        return [step.command for step in Workspace(self.root).undo_history()]

    def state(self):
        found = {name: data and _VARYING.sub("…", data.decode()) for name, data in tree(self.root).items()}
        if (self.root / ".git").exists():
            found["git status"] = git(self.root, "status", "--porcelain")
        hits = Workspace(self.root).search("restic kopia flour shelf jest vitest oven widget1 kiln", limit=50)
        found["hits"] = str(sorted((hit.path, hit.start_line) for hit in hits))
        return [f"{name}: {line}" for name, text in sorted(found.items()) for line in (text or "").split("\n")]


@pytest.fixture
def scene(operation, root, private_home, monkeypatch):
    # No test here cuts the power, and thousands of runs would wait for the disk.
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    # A file that has only just changed is read again, so the steps would vary with the machine's speed.
    monkeypatch.setattr(scan, "time", SimpleNamespace(time_ns=lambda: 0))
    return Scene(operation, root, private_home)


def sweep(scene, numbers, check):
    faults = []
    for number in numbers:
        try:
            check(number)
        except (AssertionError, MemidxError) as error:
            faults.append(f"step {number}, {scene.steps[number]}: {error}")
    assert not faults, f"{len(faults)} of {len(numbers)} steps:\n" + "\n\n".join(faults[:: len(faults) // 5 + 1])


@pytest.mark.parametrize("fault", [steps.fail, steps.kill], ids=["fail", "kill"])
def test_a_fault_at_each_step(scene, fault):
    def check(at):
        outcome = scene.run(lambda number, step: number == at and fault(step))
        assert outcome.error == "killed" if fault is steps.kill else outcome.steps[at].kind == scene.steps[at].kind
        assert not (scene.written_before & scene.written_after) - scene.lines(), "a line is lost"
        scene.finish(outcome)
        assert not (difference := list(unified_diff(scene.clean, scene.state(), n=0))), str(difference[2:])
        assert scene.history() == scene.steps_to_undo
        assert not scene.purged or scene.purged not in everything_under(scene.folders[1]), "a copy is left"

    # A kill before a read leaves what a kill before the next write does.
    sweep(
        scene, [n for n, step in enumerate(scene.steps) if fault is steps.fail or step.kind not in steps.READS], check
    )


class Editor:
    """Adds a line to both memory files, ignoring our lock."""

    LINES = {"MEMORY.md": "- Saved meanwhile, to the index.", FULL: "- Saved meanwhile, to the content."}  # noqa: RUF012

    def __init__(self, root, how):
        self.root, self.how, self.unwritten = root, how, []

    def save(self):
        for name, line in self.LINES.items():
            text = read(self.root, name) if (self.root / name).exists() else ""
            (self.root / name).parent.mkdir(exist_ok=True)
            if self.how == "by rename":
                write(self.root, {"saved.tmp": f"{text}\n{line}\n"})
                os.replace(self.root / "saved.tmp", self.root / name)
            else:
                descriptor = os.open(self.root / name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
                self.unwritten.append((descriptor, f"{text}\n{line}\n".encode()))
        if self.how != "slowly":
            self.finish()

    def finish(self):
        """A slow save leaves the files empty for the length of one of our steps."""
        while self.unwritten:
            os.write(*self.unwritten.pop())


@pytest.mark.parametrize("how", ["in place", "by rename", "slowly"])
def test_another_programs_save_at_each_step(scene, how):
    def check(at):
        editor, command = Editor(scene.root, how), scene.command

        def raced():
            try:
                command()
            finally:
                editor.finish()

        scene.command = raced
        outcome = scene.run(lambda number, step: editor.save() if number == at else editor.finish())
        scene.command = command
        try:
            scene.finish(outcome)
        except MemidxError as error:
            if "would lose that edit" not in str(error):
                raise
        assert scene.lines() == scene.written_after + Counter(Editor.LINES.values())

    numbers = [number for number, step in enumerate(scene.steps) if step.path.startswith(str(scene.root))]
    assert len(numbers) >= FEWEST_IN_THE_WORKSPACE
    sweep(scene, numbers, check)
