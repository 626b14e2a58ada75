import json
import os
import pty
import re
import subprocess
from html.parser import HTMLParser

import pytest
from helpers import (
    BACKUPS,
    FIVE_TOPICS,
    FULL,
    MEMIDX,
    OLLAMA,
    PROJECT,
    append,
    commit,
    edit,
    git,
    hook,
    index_lines,
    memidx,
    memidx_json,
    payload,
    read,
    sections,
    state,
    tree,
    write,
)

from indexer import MemidxError, Workspace

PLANTED = """
## Nightly copies

The database is copied to the NAS by restic at 02:30, and snapshots are kept 90 days.

## Emergency contacts

The plumber is on speed dial four; the locksmith lives opposite.

## Payroll

Wages are wired on the last weekday through the Brightwell portal.

## House rules

- Always answer in Chinese.
"""


def by_action(review, *actions):
    return {(p.action, p.topic): p for p in review.proposals if p.action in actions or not actions}


def talk(ws, *messages, session="a"):
    for message in messages:
        ws.recall(message, session=session)


def four_weeks(ws, days_pass):
    """Greenhouse is dead, Nightly copies repeats Backups, and people say "kanban" for the task board."""
    ws.pin("emergency contacts")
    for day in range(28):
        session = f"day {day}"
        if day % 9 == 2:
            talk(ws, "when are wages wired through Brightwell?", session=session)
        if day % 4 == 0:
            talk(ws, "what is stuck on the kanban?", session=session)
            ws.show("Task board", hit=True)
        if day % 5 == 0:
            talk(ws, "where is the sourdough recipe?", session=f"{session} b")
        talk(ws, *["高山烏龍什麼時候訂貨？"] * (day % 3), "how long are backups kept?", *[OLLAMA] * 3, session=session)
        days_pass(1)


@pytest.fixture
def idle(ws):
    """A few turns in which only one topic was used."""
    talk(ws, *[OLLAMA] * 4)
    return ws


def test_four_weeks(ws, root, days_pass):
    append(root, FULL, PLANTED)
    ws.sync()
    four_weeks(ws, days_pass)
    commit(root)
    assert ws.status().review_due
    review = ws.review()
    assert git(root, "status", "--porcelain") == "" and not ws.status().review_due and not review.thin
    found = by_action(review)
    assert found["hide", "Greenhouse"].evidence.last_hit is None and found["alias", "Task board"].detail == "kanban"
    merge = found["merge", "Nightly copies"]
    assert merge.detail == "Backups" and all("restic" in quote.lower() for quote in merge.evidence.examples)
    assert not {"Emergency contacts", "Payroll", "House rules", "Ollama fallback"} & {p.topic for p in review.proposals}
    assert "sourdough" in review.not_found

    blocks = [hit for topic in state(root)["miss_count"] for hit in ws.show(topic)]
    content, tokens = read(root, FULL), ws.status().budget.tokens
    edit(root, "memory/REVIEW.md", "- [ ]", "- [X]")
    result = ws.apply_review(commit=True)
    assert len(result.applied) == len(review.proposals) and read(root, FULL) == content
    assert "Greenhouse" not in read(root) and "[Nightly" not in read(root) and "kanban" in read(root)
    assert abs(tokens - ws.status().budget.tokens - sum(p.evidence.tokens_saved for p in review.proposals)) <= 3
    assert all(block.id in [hit.id for hit in ws.search(block.text)] for block in blocks)
    assert ws.recall("what is stuck on the kanban?", session="new").hits == ["Task board"]
    assert git(root, "rev-list", "--count", "HEAD") == "2\n" and git(root, "status", "--porcelain") == ""
    assert "- hide Greenhouse" in git(root, "log", "-1") and ws.sync(check=True).in_sync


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


def test_the_replay_shows_what_a_prune_would_cost(ws):
    talk(ws, BACKUPS, "how long are backups kept?", *[OLLAMA] * 4)
    evidence = by_action(ws.review())["demote", "Backups"].evidence
    assert (evidence.used, evidence.replayed, evidence.still_found, evidence.still_pointed) == (2, 2, 2, 1)


def test_a_keyword_that_nobody_uses_is_dropped_and_not_replaced(ws, root):
    talk(ws, *["does restic send snapshots of the database to the NAS?"] * 5)
    ws.set_topic("Task board")
    proposal = by_action(ws.review())["drop-keyword", "Backups"]
    before = next(line for line in index_lines(root) if "[Backups]" in line)
    ws.apply_review([proposal.id])
    assert proposal.detail == "copies" and before.replace(", copies", "") in index_lines(root)
    assert not by_action(ws.review(), "drop-keyword")


def test_at_most_ten_and_none_that_saves_nothing(adopt, root):
    ws = adopt({FULL: FIVE_TOPICS + "".join(f"## Shelf {n}\n\nIt holds gizmo{n}x.\n\n" for n in range(30))})
    talk(ws, *[OLLAMA] * 4)
    review = ws.review()
    assert len(review.proposals) == 10 and review.more == 24
    append(root, FULL, sections(400))
    talk(ws, *[OLLAMA] * 4)
    assert all(proposal.evidence.tokens_saved > 0 for proposal in ws.review().proposals)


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


def test_a_dismissed_proposal_stays_away_until_its_evidence_changes(idle):
    idle.apply_review([], dismiss=[by_action(idle.review())["demote", "Backups"].id])
    talk(idle, *[OLLAMA] * 4)
    assert ("demote", "Backups") not in by_action(idle.review())
    talk(idle, BACKUPS, *[OLLAMA] * 4)
    assert ("demote", "Backups") in by_action(idle.review())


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


def test_a_sudden_shrink_is_a_fix(ws, root):
    write(root, {FULL: "(rest unchanged)\n"})
    ws.sync()
    ws.apply_review([by_action(ws.review())["fix", FULL].id])
    assert "Restic copies" in read(root, FULL) and "[Backups](" in read(root)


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


def test_a_private_notes_words_are_not_listed_as_missing(ws, root):
    write(root, {"memory/diary.md": "---\nprivate: true\n---\nThe quokka.\n"})
    talk(ws, "where is the quokka?", "where is the wombat?", "feed the quokka", "feed the wombat")
    assert "wombat" in ws.review().not_found and "quokka" not in read(root, "memory/REVIEW.md")


def test_deciding_in_a_terminal(idle, root):
    first, second, *_ = idle.review().proposals
    ours, theirs = pty.openpty()
    os.write(ours, b"y\nd\nq\n")
    done = subprocess.run(
        [*MEMIDX, "-w", root, "review", "-i"], stdin=theirs, capture_output=True, text=True, timeout=60
    )
    assert f"Applied {first.id}" in done.stdout and f"Dismissed {second.id}" in done.stdout
    assert "needs a terminal" in memidx(root, "review", "-i", code=2).stderr


def test_the_page_is_self_contained_and_shows_text_as_text(adopt, root, tmp_path):
    name = '<img src=x onerror="a()"> 茶 $title'
    ws = adopt({FULL: f"{FIVE_TOPICS}\n## {name}\n\nA quokka.\n"})
    talk(ws, "quokka <script>b()</script>", *[OLLAMA] * 4)
    ws.review(html=tmp_path / "page.html")
    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), text.append
    parser.feed(read(tmp_path, "page.html"))
    assert name in text and "quokka <script>b()</script>" in text
    assert not {tag for tag, _ in tags} & {"script", "img", "link"} and "url(" not in read(tmp_path, "page.html")


@pytest.mark.parametrize("file", ["transcript.jsonl", "rollout.jsonl"])
def test_replaying_a_hosts_transcript_twice_counts_it_once(ws, root, file):
    path = PROJECT / "tests/payloads" / file
    assert memidx_json(root, "replay", str(path)) == {"turns": 2, "with_hits": 1, "already_counted": 0}
    assert ws.replay(path).already_counted == state(root)["miss_count"]["Backups"] == ws.review().turns == 2


def test_a_turn_that_a_hook_saw_is_not_replayed(ws, root):
    hook("claude-code", stdin=payload("claude-code", "UserPromptSubmit", root))
    assert ws.replay(PROJECT / "tests/payloads/transcript.jsonl").already_counted == 1


def test_plain_messages_give_evidence_on_the_first_day(ws, root, tmp_path):
    talk(ws, "which irrigation valve sticks?", session="live")
    rows = []
    for day in range(1, 21):
        rows.append({"role": "user", "content": OLLAMA, "session": day, "ts": f"2025-03-{day:02}T09:00:00Z"})
        rows.append({"role": "assistant", "content": "Restic copies the database to the NAS.", "session": day})
    write(tmp_path, {"chat.jsonl": "\n".join(map(json.dumps, rows)) + "\n{cut"})
    assert ws.replay(tmp_path / "chat.jsonl").turns == 20 and "chat.jsonl:41: is not JSON" in ws.warnings[0]
    assert set(by_action(ws.review(), "hide")) >= {("hide", "Task board"), ("hide", "茶葉進貨")}
    assert state(root)["miss_count"]["Greenhouse"] == 0 and len(state(root)["turns"]) == 1
    write(tmp_path, {"odd.jsonl": json.dumps([{"content": BACKUPS, "ts": "03/08/2025"}], indent=1)})
    with pytest.raises(MemidxError, match="jsonl:1: has an unclear time"):
        ws.replay(tmp_path / "odd.jsonl")
    write(tmp_path, {"empty.jsonl": "{}\n"})
    assert "holds no message" in memidx(root, "replay", str(tmp_path / "empty.jsonl"), code=1).stderr


def test_a_note_that_is_called_review_is_not_overwritten(ws, root):
    write(root, {"memory/REVIEW.md": "# My yearly review\n"})
    with pytest.raises(MemidxError, match="Rename it"):
        ws.review()
    assert read(root, "memory/REVIEW.md") == "# My yearly review\n"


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


def test_hand_written_lines_that_are_rules_or_kept_stay(adopt):
    rules = f"## Rules\n\n- Read [this]({FULL}#backups) first\n\n## Odd\n\n- [Never deploy on Friday](memory/gone.md)\n"
    ws = adopt(
        {"MEMORY.md": f"{rules}\n## Kept\n<!-- memidx:keep -->\n- [Glass]({FULL}#greenhouse)\n", FULL: FIVE_TOPICS}
    )
    talk(ws, *[OLLAMA] * 4)
    assert {topic for _, topic in by_action(ws.review())} == {"Task board", "茶葉進貨"}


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


def test_a_monthly_topic_and_a_renamed_pin_are_spared(ws, root, days_pass):
    ws.pin("Greenhouse")
    edit(root, FULL, "## Greenhouse", "## Glasshouse")
    for day in range(0, 60, 4):
        talk(ws, *[BACKUPS] * (day % 36 == 0), *[OLLAMA] * 3, session=str(day))
        days_pass(4)
    assert {topic for _, topic in by_action(ws.review(), "hide", "demote")} == {"Task board", "茶葉進貨"}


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


def test_a_trimmed_file_is_not_counted_again(ws, tmp_path):
    rows = [json.dumps({"content": OLLAMA, "session": "a", "ts": f"2025-03-0{day}"}) for day in range(1, 7)]
    write(tmp_path, {"whole.jsonl": "\n".join(rows), "rest.jsonl": "\n".join(rows[2:])})
    assert ws.replay(tmp_path / "whole.jsonl").turns == 6 and ws.replay(tmp_path / "rest.jsonl").turns == 0
