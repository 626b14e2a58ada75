"""Cues that the review proposes from use."""

from helpers import append, commit, git, hook_output, payload, write
from helpers.cues import found_by, in_git, pending_topics
from helpers.hooks import prompt
from helpers.turns import by_action, talk


def miss_and_read(ws, message, path, turn, **lines):
    hook_output(ws, "claude-code", prompt(ws.path, message, turn))
    tool_input = {"file_path": str(ws.path / path), **lines}
    hook_output(
        ws, "claude-code", payload("claude-code", "PostToolUse.Read", ws.path, tool_name="Read", tool_input=tool_input)
    )


def test_the_words_of_a_miss_are_proposed_for_the_passage_that_the_agent_read(ws, root):
    write(root, {"memory/boat.md": "# Boat\n\nShe lies at berth nine.\n\n## Engine\n\nBleed the fuel line twice.\n"})
    ws.sync()
    commit(root)
    miss_and_read(ws, "hey please fix it, the motor keeps sputtering lol", "memory/boat.md", "1", offset=5, limit=3)
    (proposal,) = by_action(ws.review(), "cue").values()
    assert set(proposal.detail.split(", ")) == {"motor", "sputtering"} and "memory/boat.md:7" in proposal.why
    assert in_git(root) == ""
    ws.apply_review([proposal.id], commit=True)
    assert [hit.start_line for hit in ws.search("sputtering")] == [7] and git(root, "status", "--porcelain") == ""
    assert by_action(ws.review(), "cue") == {} and "Boat › Engine" in pending_topics(ws)
    ws.undo()
    assert found_by(ws, "sputtering") == []


def test_the_reply_tells_which_block_of_a_topic_was_wanted(ws, root):
    write(root, {"memory/boat.md": "# Boat\n\nShe lies at berth nine.\n\n## Engine\n\nBleed the fuel line twice.\n"})
    talk(ws, "the motor keeps sputtering")
    ws.show("Boat", hit=True)
    assert by_action(ws.review(), "cue") == {}
    ws.observe("Bleed the fuel line twice.", session="a")
    assert "Bleed the fuel" in by_action(ws.review(), "cue")["cue", "Boat"].why


def test_no_word_is_proposed_from_one_long_message_a_private_note_or_other_subjects(ws, root):
    write(root, {"memory/diary.md": "---\nprivate: true\n---\nMarguerite.\n"})
    long = "we should rewrite the invoices module, tidy up its docstrings and then profile the exporter " * 2
    for message in (long, "what about Marguerite?", "and the gazebo?", "thanks Maria, what next?"):
        talk(ws, message)
        ws.show("Greenhouse", hit=True)
    talk(ws, "paint the gazebo", "is the gazebo dry?")
    assert by_action(ws.review(), "cue") == {}


def test_a_stored_alias_still_leads_to_its_topic(ws, root):
    decision = '{ action = "alias", topic = "Task board", detail = "kanban" }'
    append(root, "memidx.toml", f'review."2026-01-01T00:00:00Z 00aaaa" = {decision}\n')
    ws.sync()
    assert found_by(ws, "kanban") == ["Task board"] and "kanban" in (root / "MEMORY.md").read_text()
