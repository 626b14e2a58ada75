import pytest
from helpers import BACKUPS, FULL, OLLAMA, append, edit, git, read, state, write
from helpers.turns import BOARD, say


def test_a_topic_becomes_current_after_three_turns_and_is_written_once(ws, root):
    assert say(ws, OLLAMA, OLLAMA).topic is None
    say(ws, OLLAMA)
    assert read(root, "MEMORY_TOPIC.md") == (
        "Current topic: Ollama fallback\n"
        "Summary: When the hosted model fails, the bot falls back to Ollama running qwen.\n"
    )
    written = (root / "MEMORY_TOPIC.md").stat().st_mtime_ns
    assert say(ws, OLLAMA, BACKUPS, BACKUPS).topic == "Ollama fallback"
    assert (root / "MEMORY_TOPIC.md").stat().st_mtime_ns == written
    assert say(ws, BACKUPS).topic == "Backups"
    assert say(ws, BOARD, OLLAMA, BOARD).topic == "Task board"
    assert say(ws, OLLAMA, BACKUPS, "which irrigation valve sticks?").topic is None and ws.topic().topic is None


def test_only_a_topic_of_the_latest_turn_becomes_current(ws):
    assert say(ws, BACKUPS, BACKUPS, BACKUPS).topic == "Backups"
    assert say(ws, OLLAMA, OLLAMA, BOARD).topic is None


def test_a_follow_up_keeps_the_topic_and_a_new_subject_leaves_it(ws):
    assert say(ws, OLLAMA, "and the timeout?").blocks[0].topic == "Ollama fallback"
    assert say(ws, BOARD, "and the timeout?", session="b").blocks[0].topic == "Task board"
    assert say(ws, OLLAMA, OLLAMA, OLLAMA, "高山乌龙什么时候订货？").blocks[0].topic == "茶葉進貨"


def test_a_new_session_leans_to_the_topic_on_file_only_where_the_message_matches(ws):
    for n, topic in enumerate(("Task board", "Ollama fallback")):
        ws.set_topic(topic)
        assert ws.recall("what is the timeout?", session=f"new{n}").blocks[0].topic == topic
    assert ws.recall("who painted the Sistine Chapel?", session="other").blocks == []


@pytest.mark.parametrize(
    "text",
    [
        "當前主題：搬家\n一句摘要：三月搬到新店面。\n",
        "# Now\r\n\r\n- **Current Topic:** 搬家\r\n- **summary**: 三月搬到新店面。\r\n",
    ],
)
def test_a_hand_edit_holds_until_another_topic_leads(ws, root, text):
    say(ws, BACKUPS, BACKUPS, BACKUPS)
    write(root, {"MEMORY_TOPIC.md": text + "My own remark.\n"})
    assert say(ws, BACKUPS, BOARD, OLLAMA, BOARD, BOARD).topic == "搬家"
    assert "三月搬到新店面。" in ws.bootstrap().text
    assert say(ws, BOARD).topic == "Task board"
    assert "Task board" in read(root, "MEMORY_TOPIC.md") and "My own remark." in read(root, "MEMORY_TOPIC.md")


def test_a_bare_date_is_never_the_topic(adopt):
    ws = adopt({"memory/2026-03-08.md": "# 2026-03-08\n\nRestic copies the database.\n"})
    result = say(ws, *[BACKUPS] * 4)
    assert result.blocks and result.topic is None


def test_counts_follow_a_renamed_topic(ws, root):
    say(ws, BACKUPS, BACKUPS, BACKUPS)
    edit(root, FULL, "## Backups", "## Nightly copies")
    edit(root, FULL, "## Greenhouse", "## Glasshouse")
    assert say(ws, BOARD).topic == "Nightly copies"
    misses = state(root)["miss_count"]
    assert (misses["Nightly copies"], misses["Glasshouse"]) == (1, 4) and "Backups" not in misses


def test_the_summary_can_stand_at_the_top_of_the_index(ws, root):
    append(root, "memidx.toml", "summary_in_index = true\n")
    ws.sync()
    plain = read(root)
    say(ws, BACKUPS, BACKUPS, BACKUPS)
    assert read(root).splitlines()[1] == "- Current topic: Backups" and read(root).endswith(plain)
    assert ws.bootstrap().text.count("Current topic") == 1
    (root / "MEMORY_TOPIC.md").unlink()
    assert ws.sync(check=True).in_sync
    ws.sync()
    assert read(root) == plain


@pytest.mark.parametrize("how", ["by hand", "by leading"])
def test_a_summary_goes_when_its_note_turns_private(adopt, root, how):
    notes = {
        "memory/a.md": "# Health\n\nTakes sertraline each morning.\n",
        "memory/b.md": "# Health\n\nSwims laps on Fridays.\n",
    }
    ws = adopt({"memidx.toml": "summary_in_index = true", **notes})
    if how == "by hand":
        ws.set_topic("Health")
    else:
        say(ws, *["health: sertraline"] * 3)
    assert "sertraline each" in read(root)
    edit(root, "memory/a.md", "# Health", "---\nprivate: true\n---\n# Health")
    ws.sync()
    assert not any(
        "sertraline" in read(root, name) for name in ("MEMORY.md", "MEMORY_TOPIC.md", "memory/index_state.json")
    )


def test_a_git_ignored_topic_is_not_summarised_in_the_index(adopt, root):
    git(root, "init", "-q")
    ws = adopt(
        {"memidx.toml": "summary_in_index = true", ".gitignore": "a.md", "memory/a.md": "# Health\n\nTakes pills.\n"}
    )
    ws.set_topic("Health")
    assert "Health" not in read(root) and "Takes pills." in ws.bootstrap().text


def test_a_mistyped_topic_is_set_with_a_warning(ws):
    assert ws.set_topic("Bakups").topic == "Bakups" and "Did you mean 'Backups'?" in ws.warnings[0]
