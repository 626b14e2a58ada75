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
    sections,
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


def test_a_keyword_that_nobody_uses_is_dropped_and_not_replaced(ws, root):
    talk(ws, *["does restic send snapshots of the database to the NAS?"] * 5)
    ws.set_topic("Task board")
    proposal = by_action(ws.review())["drop-keyword", "Backups"]
    before = next(line for line in index_lines(root) if "[Backups]" in line)
    ws.apply_review([proposal.id])
    assert proposal.detail == "copies" and before.replace(", copies", "") in index_lines(root)
    assert not by_action(ws.review(), "drop-keyword")


def test_a_review_has_at_most_ten_proposals_and_each_saves_tokens(adopt, root):
    ws = adopt({FULL: FIVE_TOPICS + "".join(f"## Shelf {n}\n\nIt holds gizmo{n}x.\n\n" for n in range(30))})
    talk(ws, *[OLLAMA] * 4)
    review = ws.review()
    assert len(review.proposals) == 10 and review.more == 24
    append(root, FULL, sections(400))
    talk(ws, *[OLLAMA] * 4)
    assert all(proposal.evidence.tokens_saved > 0 for proposal in ws.review().proposals)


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
