import pytest
from helpers import (
    BACKUPS,
    FIVE_TOPICS,
    FULL,
    OLLAMA,
    append,
    commit,
    edit,
    git,
    index_lines,
    read,
    state,
    write,
)
from helpers.turns import by_action, talk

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


def test_four_weeks_of_use_give_proposals_that_lose_no_text(ws, root, days_pass):
    append(root, FULL, PLANTED)
    ws.sync()
    four_weeks(ws, days_pass)
    commit(root)
    assert ws.status().review_due
    review = ws.review()
    assert git(root, "status", "--porcelain") == "" and not ws.status().review_due and not review.thin
    found = by_action(review)
    assert found["hide", "Greenhouse"].evidence.last_hit is None and "kanban" in found["cue", "Task board"].detail
    merge = found["merge", "Nightly copies"]
    assert merge.detail == "Backups" and all("restic" in quote.lower() for quote in merge.evidence.examples)
    assert not {"Emergency contacts", "Payroll", "House rules", "Ollama fallback"} & {p.topic for p in review.proposals}
    assert "sourdough" in review.not_found

    blocks = [hit for topic in state(root)["miss_count"] for hit in ws.show(topic)]
    content, tokens = read(root, FULL), ws.status().budget.tokens
    edit(root, "memory/REVIEW.md", "- [ ]", "- [X]")
    result = ws.apply_review(commit=True)
    assert len(result.applied) == len(review.proposals) and read(root, FULL) == content
    assert "Greenhouse" not in read(root) and "[Nightly" not in read(root)
    assert abs(tokens - ws.status().budget.tokens - sum(p.evidence.tokens_saved for p in review.proposals)) <= 3
    assert all(block.id in [hit.id for hit in ws.search(block.text)] for block in blocks)
    assert ws.recall("what is stuck on the kanban?", session="new").hits == ["Task board"]
    assert git(root, "rev-list", "--count", "HEAD") == "2\n" and git(root, "status", "--porcelain") == ""
    assert "- hide Greenhouse" in git(root, "log", "-1") and ws.sync(check=True).in_sync


def test_the_replay_shows_what_a_prune_would_cost(ws):
    talk(ws, BACKUPS, "how long are backups kept?", *[OLLAMA] * 4)
    evidence = by_action(ws.review())["demote", "Backups"].evidence
    assert (evidence.used, evidence.replayed, evidence.still_found, evidence.still_pointed) == (2, 2, 2, 1)


def test_a_stored_decision_to_drop_a_keyword_holds_but_none_is_proposed(ws, root):
    talk(ws, *["does restic send snapshots of the database to the NAS?"] * 5)
    assert not by_action(ws.review(), "drop-keyword")
    append(
        root,
        "memidx.toml",
        'review."2026-01-01T00:00:00Z 00aaaa" = { action = "drop-keyword", topic = "Backups", detail = "NAS" }\n',
    )
    before = next(line for line in index_lines(root) if "[Backups]" in line)
    ws.sync()
    assert "NAS, " in before and before.replace("NAS, ", "") in index_lines(root)


def crates(count):
    return {
        f"memory/crates/c{n}.md": f"# Crate {n}\n\nIt holds {'abcdefg'[n % 7]}izmo{'xyzwvut'[n // 7]}.\n"
        for n in range(count)
    }


@pytest.fixture
def crowded(adopt, days_pass):
    """Three weeks in which none of 45 notes was used."""
    ws = adopt({FULL: FIVE_TOPICS, **crates(45)})
    for day in range(7):
        talk(ws, BACKUPS, OLLAMA, session=str(day))
        days_pass(3)
    return ws


def test_one_decision_covers_a_group_and_saves_what_it_said(crowded, root):
    review, before = crowded.review(), crowded.status().budget.tokens
    group = review.proposals[0]
    assert (group.action, group.topic, len(group.topics)) == ("hide", "45 topics in memory/crates/", 45)
    assert all(proposal.evidence.tokens_saved >= 10 for proposal in review.proposals)
    crowded.apply_review([proposal.id for proposal in review.proposals])
    assert before - crowded.status().budget.tokens == review.tokens_saved > before / 2
    assert "Crate" not in read(root) + read(root, "memidx.toml") and crowded.status().problems == []
    assert crowded.review().proposals == [] and crowded.search("crate 44")[0].topic == "Crate 44"


def test_new_and_promoted_topics_get_a_line_after_a_group_is_hidden(crowded, root):
    crowded.apply_review([crowded.review().proposals[0].id])
    write(root, {"memory/crates/zz.md": "# Barrel\n\nOak.\n"})
    crowded.sync()
    talk(crowded, "what does crate 44 hold, cizmot?")
    crowded.apply_review([by_action(crowded.review())["promote", "Crate 44"].id])
    assert [line.partition("]")[0] for line in index_lines(root) if "crates/" in line] == ["- [Crate 44", "- [Barrel"]


def test_a_topic_that_is_used_after_the_review_leaves_its_group(crowded, root):
    group = crowded.review().proposals[0]
    talk(crowded, "what does crate 44 hold, cizmot?")
    assert len(crowded.apply_review([group.id]).applied[0].topics) == 44 and "Crate 44" in read(root)


def test_a_dismissed_group_stays_away_when_it_grows_a_little(crowded, root):
    crowded.apply_review([], dismiss=[crowded.review().proposals[0].id])
    (root / "memory/crates/c3.md").unlink()
    assert not any(proposal.topics for proposal in crowded.review().proposals)


def test_hand_written_lines_go_as_a_group_and_come_back_with_undo(adopt, root):
    lines = "".join(f"- [Crate {n}](memory/crates/c{n}.md) — what is packed in it, and by whom\n" for n in range(8))
    ws = adopt({"MEMORY.md": lines, FULL: FIVE_TOPICS, **crates(8)})
    talk(ws, *[OLLAMA] * 4)
    before = read(root)
    ws.apply_review([by_action(ws.review())["demote", "8 hand-written index lines"].id])
    assert "packed" not in read(root) and read(root, FULL).count("packed") == 8
    ws.undo()
    assert read(root) == before


def test_a_topic_that_messages_came_near_gets_cues_and_is_not_called_unused(adopt):
    ws = adopt({FULL: FIVE_TOPICS, "memidx.toml": 'recall = "quiet"\n'})
    near = ("the hosepipe and the solenoid leak", "plumber says hosepipe, not solenoid")
    assert not any(ws.recall(message, session=message).text for message in near)
    talk(ws, *[OLLAMA] * 4)
    found = by_action(ws.review())
    assert "hosepipe" in found["cue", "Greenhouse"].detail and ("demote", "Greenhouse") not in found


@pytest.mark.parametrize(
    ("reply", "is_muted"), [("Done, I renamed it.", True), ("Restic copies the database to the NAS at 02:30.", False)]
)
def test_a_note_that_is_often_added_and_never_used_is_muted(ws, reply, is_muted):
    for session in map(str, range(10)):
        assert ws.recall(BACKUPS, session=session).blocks
        ws.observe(reply, session=session)
    talk(ws, *[OLLAMA] * 4)
    found = by_action(ws.review())
    assert ("demote", "Backups") not in found and (("mute", "Backups") in found) == is_muted
    if is_muted:
        ws.apply_review([found["mute", "Backups"].id])
        assert ws.recall(BACKUPS, session="new").text == "" and ws.undo() and ws.mute() == []


def test_a_dismissed_proposal_stays_away_until_its_evidence_changes(idle):
    idle.apply_review([], dismiss=[by_action(idle.review())["demote", "Backups"].id])
    talk(idle, *[OLLAMA] * 4)
    assert ("demote", "Backups") not in by_action(idle.review())
    talk(idle, BACKUPS, *[OLLAMA] * 4)
    assert ("demote", "Backups") in by_action(idle.review())


def test_a_file_that_shrank_gets_a_proposal_to_restore_it(ws, root):
    write(root, {FULL: "(rest unchanged)\n"})
    ws.sync()
    ws.apply_review([by_action(ws.review())["fix", FULL].id])
    assert "Restic copies" in read(root, FULL) and "[Backups](" in read(root)


def test_a_private_notes_words_are_not_listed_as_missing(ws, root):
    write(root, {"memory/diary.md": "---\nprivate: true\n---\nThe quokka.\n"})
    talk(ws, "where is the quokka?", "where is the wombat?", "feed the quokka", "feed the wombat")
    assert "wombat" in ws.review().not_found and "quokka" not in read(root, "memory/REVIEW.md")


def test_hand_written_lines_that_are_rules_or_kept_stay(adopt):
    rules = f"## Rules\n\n- Read [this]({FULL}#backups) first\n\n## Odd\n\n- [Never deploy on Friday](memory/gone.md)\n"
    ws = adopt(
        {"MEMORY.md": f"{rules}\n## Kept\n<!-- memidx:keep -->\n- [Glass]({FULL}#greenhouse)\n", FULL: FIVE_TOPICS}
    )
    talk(ws, *[OLLAMA] * 4)
    assert {topic for _, topic in by_action(ws.review())} == {"Task board", "茶葉進貨"}


def test_a_monthly_topic_and_a_renamed_pin_are_spared(ws, root, days_pass):
    ws.pin("Greenhouse")
    edit(root, FULL, "## Greenhouse", "## Glasshouse")
    for day in range(0, 60, 4):
        if day % 36 == 0:
            talk(ws, BACKUPS, session=str(day))
        talk(ws, *[OLLAMA] * 3, session=str(day))
        days_pass(4)
    assert {topic for _, topic in by_action(ws.review(), "hide", "demote")} == {"Task board", "茶葉進貨"}


def test_words_that_the_agent_answered_from_a_note_unaided_become_cues(adopt):
    ws = adopt({FULL: f"{FIVE_TOPICS}\n## Travel\n\nPer diem is 45 euros, claimed through Spendesk.\n"})
    for message in ("what is the meal allowance?", "is there a meal allowance abroad?"):
        assert not ws.recall(message, session=message).text
        ws.observe("Per diem is 45 euros, claimed through Spendesk.", session=message)
    assert "allowance" in by_action(ws.review())["cue", "Travel"].detail


def test_a_note_is_not_muted_when_the_reply_is_credited_to_a_copy_of_its_sentence(adopt):
    said = "Refunds over 200 euros need approval from finance."
    ws = adopt({FULL: f"{FIVE_TOPICS}\n## Billing\n\nStripe retries. {said}\n\n## Support\n\nBe quick. {said}\n"})
    for session in map(str, range(11)):
        assert len(ws.recall("who approves large refunds?", session=session).blocks) == 2
        ws.observe(said, session=session)
    assert not by_action(ws.review(), "mute")
