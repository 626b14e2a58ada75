import os
import pty
import re
import subprocess

import pytest
from helpers import (
    BACKUPS,
    FIVE_TOPICS,
    FULL,
    MEMIDX,
    OLLAMA,
    append,
    commit,
    edit,
    git,
    index_lines,
    memidx,
    memidx_json,
    memidx_process,
    read,
    tree,
    write,
)
from helpers.turns import by_action, talk

from indexer import MemidxError, Workspace


def test_demote_saves_what_it_says_and_a_hit_brings_promote(idle, root, days_pass):
    review = idle.review()
    proposal = by_action(review)["demote", "Greenhouse"]
    assert review.thin and proposal.evidence.thin and proposal.evidence.misses == 4
    tokens = idle.status().budget.tokens
    idle.apply_review([proposal.id])
    assert index_lines(root)[-1] == "- Also: Greenhouse"
    assert tokens - idle.status().budget.tokens == proposal.evidence.tokens_saved > 0
    days_pass(1)
    signals = [idle.recall("which irrigation valve sticks?", explain=True).explanation[0].signals for _ in range(2)]
    assert signals[0]["low priority"] < signals[1]["low priority"] == 0
    idle.apply_review([by_action(idle.review())["promote", "Greenhouse"].id])
    assert "[Greenhouse](" in read(root)


def test_ticks_and_notes_survive_and_a_changed_topic_is_refused(idle, root):
    append(root, "memidx.toml", "# My comment.\n")
    ids = {topic: proposal.id for (_, topic), proposal in by_action(idle.review()).items()}
    for topic, mark in (("Backups", "x"), ("Greenhouse", "x"), ("Task board", "-")):
        edit(root, "memory/REVIEW.md", f"[ ] `{ids[topic]}`", f"[{mark}] `{ids[topic]}`")
    edit(root, "memory/REVIEW.md", "Note:", "Note: seen\n    twice")
    idle.review()
    edit(root, FULL, "Restic", "Kopia")
    write(root, {"memory/REVIEW.md": read(root, "memory/REVIEW.md").replace("\n", "\r\n").encode("utf-16")})
    done = memidx(root, "review", "--apply", code=1)
    assert f"{ids['Backups']}: Backups has changed" in done.stderr and "Also: Greenhouse" in read(root)
    assert "# My comment.\n" in read(root, "memidx.toml") and '"Greenhouse" }  # seen twice' in read(
        root, "memidx.toml"
    )
    assert {topic for _, topic in by_action(idle.review())} == {"Backups", "茶葉進貨"}
    assert "[x]" not in read(root, "memory/REVIEW.md")


def test_undo_reverses_an_apply(idle, root):
    review = idle.review()
    before = {**tree(root), "memory/REVIEW.md": None}
    idle.apply_review(proposal.id for proposal in review.proposals)
    assert idle.undo().command == "review" and {**tree(root), "memory/REVIEW.md": None} == before


def test_a_commit_leaves_other_work_alone(idle, root):
    write(root, {"staged.txt": "1", "edited.txt": "1"})
    commit(root)
    write(root, {"staged.txt": "2", "edited.txt": "2"})
    git(root, "add", "staged.txt")
    idle.apply_review([idle.review().proposals[0].id], commit=True)
    assert git(root, "status", "--porcelain") == " M edited.txt\nM  staged.txt\n"
    assert git(root, "show", "--name-only", "--format=").split() == ["MEMORY.md", "memidx.toml", "memory/last_hit.txt"]


@pytest.mark.parametrize("cause", ["no git repository", "mid-merge"])
def test_a_commit_that_cannot_be_made_changes_nothing(idle, root, cause):
    if cause == "mid-merge":
        commit(root)
        write(root, {".git/MERGE_HEAD": git(root, "rev-parse", "HEAD")})
    chosen = [idle.review().proposals[0].id]
    before = tree(root)
    with pytest.raises(MemidxError, match=cause):
        idle.apply_review(chosen, commit=True)
    assert tree(root) == before


def test_two_clones_merge_and_spare_what_the_other_uses(ws, root, tmp_path):
    commit(root)
    git(tmp_path, "clone", "-q", str(root), "laptop")
    laptop = Workspace(tmp_path / "laptop")
    for own, used, pruned, new in ((ws, OLLAMA, "Greenhouse", "Kiln"), (laptop, BACKUPS, "Task board", "Loom")):
        append(own.path, FULL, f"\n## {new}\n\nThe {new} is serviced yearly.\n")
        own.sync()
        commit(own.path)
        talk(own, *[used] * 4)
        own.apply_review([by_action(own.review())["demote", pruned].id], commit=True)
    git(root, "pull", "--no-rebase", str(laptop.path))
    ws.sync()
    commit(root)
    assert (
        index_lines(root)[-1] == "- Also: Task board, Greenhouse" and "[Kiln]" in read(root) and "[Loom]" in read(root)
    )
    assert ws.status().problems == [] and ("demote", "Backups") not in by_action(ws.review())


def test_hand_written_lines_are_retired_and_not_deleted(adopt, root):
    lines = "- [Glass](memory/MEMORY_FULL.md#greenhouse) — the old orangery\n- [Gone](memory/gone.md) — quokka\n"
    ws = adopt({"MEMORY.md": f"# M\n\n{lines}", FULL: FIVE_TOPICS})
    talk(ws, *[OLLAMA] * 4)
    found = by_action(ws.review())
    ws.apply_review([found["fix", "MEMORY.md"].id, found["demote", "Greenhouse"].id])
    assert not re.search("orangery|quokka|Retired", read(root)) and "Also: Greenhouse" in read(root)
    assert "[Gone](gone.md)" in ws.search("quokka")[0].text and ws.search("orangery")[0].topic == "Greenhouse"
    assert ws.status().problems == [] and not by_action(ws.review(), "fix")


def test_pins_and_decisions_whose_topic_is_gone(idle, root):
    proposal = by_action(idle.review())["demote", "Backups"]
    assert memidx_json(root, "pin", "backups") == {"pinned": ["Backups"]}
    assert "pinned" in idle.apply_review([proposal.id]).refused[proposal.id]
    edit(root, FULL, "## Backups", "## Copies")
    assert any(
        re.match(r"memidx.toml:\d+: this decision's topic is gone", problem) for problem in idle.status().problems
    )
    assert idle.pin("Backups", remove=True) == []
    append(root, "memidx.toml", 'review."x" = { action = "burn", topic = "Copies" }\n')
    assert "review.'x' is not valid" in memidx(root, "status", code=1).stderr


def test_deciding_in_a_terminal(idle, root):
    def typing(answers, *flags):
        ours, theirs = pty.openpty()
        os.write(ours, answers)
        command = [*MEMIDX, "-w", root, "review", "-i", *flags]
        return subprocess.run(command, stdin=theirs, capture_output=True, text=True, timeout=60)

    refused = typing(b"y\nq\n", "--commit")
    assert "in no git repository" in refused.stderr and "(y)es" not in refused.stdout
    first, second, third, *_ = idle.review().proposals
    said = typing(b"y\nd\nn\nq\n").stdout
    assert all(line in said for line in (f"Applied {first.id}", f"Dismissed {second.id}", f"Dismissed {third.id}"))
    assert "needs a terminal" in memidx_process(root, "review", "-i", code=2).stderr


def test_nothing_of_a_private_or_ignored_note_is_committed(adopt, root):
    git(root, "init", "-q")
    notes = {"memory/a.md": "---\nprivate: true\n---\n# Zanzibar\n", "memory/b.md": "# Lawyer\n\nCustody hearing.\n"}
    ws = adopt({".gitignore": "MEMORY.md\nb.md\na.md\n", FULL: FIVE_TOPICS, **notes})
    for _ in range(3):
        talk(ws, "what about zanzibar?")
        ws.show("Task board", hit=True)
    talk(ws, "when is the custody hearing?", *[OLLAMA] * 4)
    assert ws.pin("Lawyer") == []
    ws.apply_review([proposal.id for proposal in ws.review().proposals], commit=True)
    assert not re.search("zanzibar|lawyer", git(root, "log", "-p"), re.IGNORECASE)


def test_two_clones_retire_neighbouring_lines_and_eject_returns_them(adopt, root, tmp_path):
    lines = [f"- [{name}]({FULL}#{name.lower()}) — in my own words" for name in ("Backups", "Greenhouse")]
    ws = adopt(
        {"MEMORY.md": "# M\n\n" + "\n".join(lines) + "\n\nA closing\nremark of\nsome lines.\n", FULL: FIVE_TOPICS}
    )
    commit(root)
    git(tmp_path, "clone", "-q", str(root), "laptop")
    for own, name in ((ws, "Backups"), (Workspace(tmp_path / "laptop"), "Greenhouse")):
        talk(own, *[OLLAMA] * 4)
        own.apply_review([by_action(own.review())["demote", name].id], commit=True)
    git(root, "pull", "--no-rebase", str(tmp_path / "laptop"), check=False)
    assert ws.sync().warnings == [] and not re.search("<<<|own words", read(root))
    ws.eject()
    assert all(read(root).count(line) == 1 for line in lines)


def test_merges_in_opposite_directions_leave_both_listed(ws, root):
    for key, topic, into in (("a", "Backups", "Greenhouse"), ("b", "Greenhouse", "Backups")):
        append(root, "memidx.toml", f'review.{key} = {{ action = "merge", topic = "{topic}", detail = "{into}" }}\n')
    ws.sync()
    assert "[Backups](" in read(root) and "[Greenhouse](" in read(root)


def test_a_staged_version_is_not_lost_and_a_failed_commit_leaves_the_stage_alone(idle, root):
    commit(root)
    first, second, *_ = idle.review().proposals
    edit(root, "MEMORY.md", "nine", "ten")
    git(root, "add", "MEMORY.md")
    edit(root, "MEMORY.md", "at ten", "at noon")
    with pytest.raises(MemidxError, match="staged version"):
        idle.apply_review([first.id], commit=True)
    commit(root)
    write(root, {".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (root / ".git/hooks/pre-commit").chmod(0o755)
    with pytest.raises(MemidxError, match="would not commit"):
        idle.apply_review([second.id], commit=True)
    idle.undo()
    assert git(root, "status", "--porcelain") == ""


def test_a_private_note_does_not_keep_an_outdated_proposal_from_being_refused(idle, root):
    proposal = by_action(idle.review())["demote", "Backups"]
    write(root, {"memory/a.md": "---\nprivate: true\n---\nA quokka.\n"})
    edit(root, FULL, "Restic", "Kopia")
    assert proposal.id in idle.apply_review([proposal.id]).refused
