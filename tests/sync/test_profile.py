"""The profile in MEMORY.md, and the review of one that is full."""

import pytest
from helpers import FULL, commit, memidx, read, write
from helpers.entries import offered
from helpers.work import Session

from indexer.notes.profile import profile_in
from indexer.sync.profile import MOST_TOKENS
from indexer.text.size import estimate_tokens


def profile(root):
    return [line[2:] for line in profile_in(read(root).splitlines())[1:]]


def fill(ws, days_pass):
    for number in range(14):
        days_pass(1)
        ws.add("preference", f"Write every report of kind number {number} without any jargon", tags="style")


@pytest.mark.parametrize(
    ("kind", "text", "tags"),
    [
        ("fact", "User has a severe peanut allergy", ""),
        ("fact", "我對花生過敏", ""),
        ("fact", "用户乳糖不耐受", ""),
        ("fact", "User carries an EpiPen for a nut allergy", ""),
        ("fact", "Takes metformin daily", "identity.health"),
        ("fact", "User is a vet in Oslo", "identity"),
        ("preference", "Always answer in Norwegian", ""),
        ("fact", "The office is on the third floor", "profile"),
    ],
)
def test_what_no_question_would_match_is_in_every_prompt(ws, root, kind, text, tags):
    assert ws.add(kind, text, tags=tags).in_profile and profile(root) == [text]
    assert text in Session(ws).start() and text in Session(ws, host="codex").start()


def test_what_stays_out(ws, root):
    assert ws.add("fact", "The build takes nine minutes").in_profile is None
    assert ws.add("fact", "User is allergic to cats", "inferred").in_profile is False
    ws.add("fact", "User is allergic to kiwi", imported_from="a colleague")
    ws.add("fact", "User is allergic to pollen", tags="recall-only")
    ws.add("preference", "Always answer in Danish", context="on the Aarhus project")
    ws.add("fact", "User is allergic to " + "many, many things and " * 20)
    assert profile(root) == []


def test_it_follows_its_entries(ws, root):
    entry = ws.add("fact", "User is allergic to peanuts")
    right = ws.correct(entry.id, "User is allergic to cashews")
    assert profile(root) == ["User is allergic to cashews"]
    ws.forget(right.id)
    assert "allergic" not in read(root)


def test_an_entry_of_a_note_that_git_ignores_stays_out_of_a_tracked_file(ws, root):
    write(root, {".gitignore": "memory/own.md\n"})
    commit(root)
    line = "- User is allergic to latex <!-- memidx id=0123456789ab type=fact at=2026-01-01T00:00:00Z -->\n"
    write(root, {"memory/own.md": f"# Own\n\n{line}"})
    ws.sync()
    assert "latex" in ws.search("latex")[0].text and "latex" not in read(root)


def test_it_is_bounded_with_health_first_and_no_sentence_cut(ws, root, days_pass):
    ws.add("fact", "User is allergic to peanuts")
    fill(ws, days_pass)
    lines = profile(root)
    assert lines[0] == "User is allergic to peanuts" and all(line.endswith("jargon") for line in lines[1:])
    assert 5 < len(lines) < 14 and sum(estimate_tokens(f"- {line}\n") for line in lines) <= MOST_TOKENS


def test_the_review_offers_a_place_to_what_lacks_one(ws, root, days_pass):
    ws.add("fact", "User is allergic to peanuts")
    fill(ws, days_pass)
    before = profile(root)
    first, second, third = offered(ws, "profile")
    assert ws.apply_review([first.id, second.id], dismiss=[third.id]).refused == {}
    after = profile(root)
    entered, left = set(after) - set(before), set(before) - set(after)
    assert len(entered) == len(left) == 2 and "User is allergic to peanuts" in after
    assert all(text in first.why + second.why for text in entered)
    assert all(text in str(first.evidence.examples + second.evidence.examples) for text in left)
    asked_again = "".join(proposal.why for proposal in offered(ws, "profile"))
    assert third.why not in asked_again and not any(text in asked_again for text in left)
    ws.undo()
    assert profile(root) == before


def test_add_says_where_an_entry_went(ws, root):
    assert "in every prompt" in memidx(root, "add", "preference", "Never use emoji in replies").stderr
    assert "only when" in memidx(root, "add", "preference", "Always sign as Bo", "inferred").stderr
    assert memidx(root, "add", "fact", "The van is blue").stderr == ""


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("The probe answers on port 9000", "ops.health"),
        ("Logins go through Keycloak", "auth.identity"),
        ("Deploys use the role of the build account", "aws.profile"),
        ("User table has an allergies column, stored as JSON", ""),
        ("User IDs must never be logged", ""),
        ("对账服务不耐高并发，需要限流", ""),
        ("对账一律走主库", ""),
        ("用户表有过敏字段", ""),
    ],
)
def test_a_fact_of_the_project_is_not_about_the_user(ws, root, text, tags):
    assert ws.add("fact", text, tags=tags).in_profile is None and profile(root) == []


@pytest.mark.parametrize("ignored", ["", "MEMORY.md\nmemory/\n"])
def test_a_muted_entry_leaves_at_once_and_comes_back(ws, root, ignored):
    write(root, {".gitignore": ignored})
    commit(root)
    entry = ws.add("fact", "User is allergic to peanuts")
    ws.mute(entry.id)
    assert "peanuts" not in Session(ws).start().partition("About the user")[2][:60] and profile(root) == []
    assert ws.sync().changed == [] and ws.status().problems == []
    ws.undo()
    assert profile(root) == [entry.content]


def test_a_muted_topic_stays_out_under_a_new_heading(ws, root):
    ws.add("fact", "User is allergic to peanuts", topic="Health")
    ws.mute("Health")
    write(root, {FULL: read(root, FULL).replace("## Health", "## Body")})
    ws.sync()
    assert profile(root) == []
    ws.mute("Body", remove=True)
    assert profile(root) == ["User is allergic to peanuts"]
