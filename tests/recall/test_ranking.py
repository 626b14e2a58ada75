import pytest
from helpers import BACKUPS, FULL, state

from indexer.recall.message import read_message

TRACE = "Traceback (most recent call last):\n" + (
    '  File "/srv/board/cards.py", line 88, in archive_column\n    timeout = column.cards[0].stale_after\n' * 220
)


def topics(result):
    return [block.topic for block in result.blocks]


@pytest.mark.parametrize(
    "message",
    ["hey there!", "Thanks, that was a big help.", "good morning", "see you tomorrow", "how's it going?", "早安",
     "好的，謝謝你！", "thanks, that sounds delicious", "辛苦了，這下放心多了"],
)  # fmt: skip
def test_small_talk_is_silent_even_in_mid_topic(ws, root, message):
    ws.recall(BACKUPS)
    result = ws.recall(message)
    assert (result.text, result.silence, len(state(root)["turns"])) == ("", "small talk", 1)


@pytest.mark.parametrize(
    "message", ["Thanks! When does restic run?", "hi, restic snapshots please", "謝謝，那 restic 呢"]
)
def test_a_courteous_question_is_answered(ws, message):
    assert topics(ws.recall(message))[0] == "Backups"


@pytest.mark.parametrize("message", ["Who painted the Sistine Chapel in three weeks?", "推薦一部好看的科幻電影"])
def test_another_subject_gets_nothing_at_the_start_or_in_mid_topic(ws, message):
    assert ws.recall(message).blocks == []
    ws.recall(BACKUPS)
    assert ws.recall(message).blocks == []


@pytest.mark.parametrize(
    "message",
    [
        "yes, do that",
        "and the second one?",
        "好，就這樣做",
        "why is it so?",
        "yes do that, thanks",
        "how do you do that?",
        "好的谢谢，继续",
    ],
)
def test_a_message_without_a_subject_follows_the_conversation_if_there_is_one(ws, message):
    assert ws.recall(message).blocks == []
    ws.recall(BACKUPS)
    result = ws.recall(message)
    assert topics(result) == ["Backups"] and result.blocks[0].reason == "follows the conversation"


def test_a_reply_steers_the_next_turn(ws):
    ws.recall("what needs mending this week?")
    ws.observe("Irrigation valve 3 sticks open, so tap its solenoid.")
    assert topics(ws.recall("ok, go ahead")) == ["Greenhouse"]


def test_a_topic_fades_when_nobody_speaks_of_it(ws):
    ws.recall(BACKUPS)
    followed = [bool(ws.recall("go on").blocks) for _ in range(10)]
    assert followed[0] and not followed[-1]


def test_one_word_changes_the_subject_of_a_long_conversation(ws):
    for _ in range(6):
        ws.recall(BACKUPS)
        ws.observe("Restic copies the database to the NAS at 02:30.")
    assert "Greenhouse" in topics(ws.recall("solenoid?"))
    for message, topic in (("which irrigation valve sticks?", "Greenhouse"), ("高山烏龍什麼時候訂貨？", "茶葉進貨")):
        result = ws.recall(message)
        assert [topics(result)[0]] == result.hits == [topic] and len(result.blocks) <= 2


def test_one_common_word_does_not_pull_a_follow_up_away(ws):
    ws.recall(BACKUPS)
    assert topics(ws.recall("and how long does it move?"))[0] == "Backups"


@pytest.mark.parametrize("shape", ["{trace}\n{question}", "{question}\n```\n{trace}```", "{prose} {question}"])
def test_a_question_is_heard_over_what_was_pasted(ws, shape):
    message = shape.format(trace=TRACE, question=BACKUPS, prose="The cards were stale and the board was slow. " * 450)
    assert len(message) > 20_000
    result = ws.recall(message)
    assert topics(result)[0] == "Backups" and result.hits == ["Backups"]


def test_pasted_text_alone_still_finds_its_note(ws):
    assert topics(ws.recall("2026-01-01 02:30:00 ERROR restic: snapshot to NAS failed\n" * 40))[0] == "Backups"


def test_a_dominant_topic_gets_its_share_and_a_clear_match_still_gets_in(adopt):
    kiln = "".join(
        f"### Firing {n}\n\nThe kiln firing {n} reached cone six. {'Slow ramp. ' * 20}\n\n" for n in range(9)
    )
    ws = adopt({FULL: f"## Kiln\n\n{kiln}## Loom\n\nThe loom's heddle is cracked.\n"})
    for _ in range(4):
        result = ws.recall("how did the kiln firing go?", budget=400)
    assert result.dominant == "Kiln" and set(topics(result)) == {"Kiln"}
    assert "Loom" in topics(ws.recall("is the heddle cracked?", budget=400))


def test_a_pronoun_refers_back_only_if_the_message_names_nobody():
    assert read_message("did she sell her car?").refers_back
    assert not read_message("did Ana sell her car?").refers_back


@pytest.mark.parametrize(
    "message",
    [
        "when is the meeting tomorrow?",
        "Hi, when is the meeting tomorrow?",
        "Read HEARTBEAT.md and tell me the meeting time",
    ],
)
def test_everyday_words_can_be_the_subject(adopt, message):
    ws = adopt({FULL: "## Team meeting\n\nThe meeting is tomorrow; its time is 10:00.\n"})
    assert topics(ws.recall(message)) == ["Team meeting"]
