"""Each writing operation: it sets a workspace up, and returns the command to be interrupted."""

import json

from helpers import BACKUPS, FIVE_TOPICS, FULL, append, commit, edit, read, sections, write
from helpers.evidence import backed_claim

from indexer import Workspace
from indexer.hosts import connecting

SETTINGS = 'layout = "standard"\ninline_chars = 300\n'
RULES = "# Memory\n\n- Always answer in Chinese.\n\n"


def adopted(root, index=RULES):
    write(root, {"MEMORY.md": index, FULL: FIVE_TOPICS, "memidx.toml": SETTINGS})
    return Workspace.init(root)


def init(root):
    write(root, {"MEMORY.md": RULES + sections(4, lines=25)})
    return lambda: Workspace.init(root)


def move(root):
    adopted(root)
    append(root, "MEMORY.md", "\n## Backups\n\n- Tapes go to the bank vault on Fridays.\n\n" + sections(3, lines=8))
    return lambda: Workspace(root).sync()


def sync(root):
    adopted(root)
    edit(root, FULL, "Restic", "Kopia")
    edit(root, "MEMORY.md", "<!-- memidx:end", "- The van is due for a service.\n<!-- memidx:end")
    return lambda: Workspace(root).sync()


def add(root):
    adopted(root).add("fact", "The van is parked behind the bakery.")
    return lambda: Workspace(root).add("fact", "Flour is delivered on Tuesdays.", topic="Suppliers")


def correct(root):
    write(root, {"memory/oven.md": "# Oven\n\n- The oven is serviced in March.\n"})
    wrong, size = adopted(root).search("oven serviced")[0].id, (root / "memory/oven.md").stat().st_size

    def command():
        workspace = Workspace(root)
        if (root / "memory/oven.md").stat().st_size == size:
            workspace.correct(wrong, "The oven is serviced in June.")
        else:
            workspace.sync()

    return command


def import_(root):
    adopted(root).add("fact", "The van is parked behind the bakery.")
    entries = [
        {"id": f"e{n}", "type": "fact", "content": f"Shelf {n} holds crate {n}.", "created": f"2026-03-0{n}T09:00Z"}
        for n in (1, 2, 3)
    ]
    write(root.parent, {"memory.json": json.dumps({"entries": entries})})
    return lambda: Workspace(root).import_entries(root.parent / "memory.json")


def review_apply(root):
    workspace = adopted(root, RULES + "- [Greenhouse](memory/MEMORY_FULL.md#greenhouse) — valve, spares in the shed\n")
    workspace.add("fact", "Team uses Jest")
    workspace.add("fact", "Team uses Vitest")
    for _ in range(4):
        workspace.recall(BACKUPS)
    commit(root)
    offered = {(proposal.action, proposal.topic) for proposal in workspace.review().proposals}
    assert offered >= {("demote", "Greenhouse"), ("demote", "Task board")} and "conflict" in dict(offered)
    write(root, {"memory/REVIEW.md": read(root, "memory/REVIEW.md").replace("- [ ]", "- [x]")})
    return lambda: Workspace(root).apply_review(commit=True)


def mute(root):
    adopted(root)
    return lambda: Workspace(root).mute("Backups")


def timeline_merge(root):
    adopted(root).fork("api", "ui", reason="Two agents")
    Workspace(root, branch="api").add("fact", "Team uses Jest")
    Workspace(root, branch="ui").add("fact", "Team uses Vitest")
    return lambda: Workspace(root).merge("api", "ui", into="both", reason="They are done")


def _undoing(root):
    """A kill after the last step leaves it done, and the user can tell from the list."""
    step = Workspace(root).undo_history()[0].id
    return lambda: step in [known.id for known in Workspace(root).undo_history()] and Workspace(root).undo()


def undo_init(root):
    init(root)()
    return _undoing(root)


def undo_add(root):
    add(root)()
    append(root, FULL, "\n## Kiln\n\nThe kiln cools for two days.\n")
    return _undoing(root)


def eject(root):
    init(root)()
    return lambda: Workspace(root).eject()


def forget(root):
    workspace = adopted(root)
    workspace.add("fact", "The van is parked behind the bakery.")
    entry = workspace.add("fact", "Flour is delivered on Tuesdays.", cues=["Tuesdays", "baker"])
    workspace.recall("Is the flour delivered on Tuesdays?")
    return lambda: Workspace(root).forget(entry.id)


forget.purges = b"Tuesdays"


def restore(root):
    workspace = adopted(root)
    write(root, {FULL: "## Kiln\n\nThe kiln cools for two days.\n"})
    workspace.sync()
    return lambda: Workspace(root).restore()


def verify(root):
    workspace = adopted(root)
    backed_claim(workspace)
    return lambda: Workspace(root).verify()


def pin(root):
    adopted(root)
    return lambda: Workspace(root).pin("Backups")


def cues_add(root):
    workspace = adopted(root)
    workspace.add_cues([{"id": workspace.show("Greenhouse")[0].id, "cues": ["plants"]}])
    lines = [{"id": workspace.show(topic)[0].id, "cues": ["chores"]} for topic in ("Backups", "Task board")]
    return lambda: Workspace(root).add_cues(lines)


def slim(root):
    adopted(root)
    write(root, {"CLAUDE.md": "# Shop\n\nAlways be brief.\n\n" + sections(1, lines=12)})
    return lambda: Workspace.init(root, slim=True)


def connect(root):
    adopted(root)
    write(root, {".claude/settings.local.json": '{\n  "model": "mine"\n}\n'})
    return lambda: connecting.connect(root, "claude-code", root, False, False)


ALL = [init, move, sync, add, correct, import_, review_apply, mute, timeline_merge, undo_init, undo_add, eject]
ALL += [forget, restore, verify, pin, cues_add, slim, connect]
