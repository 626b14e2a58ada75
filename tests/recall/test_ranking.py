import random

import pytest
from helpers import BACKUPS, FIVE_TOPICS, FULL, OLLAMA, state
from helpers.notes import kilns
from helpers.turns import topics

TRACE = "Traceback (most recent call last):\n" + (
    '  File "/srv/board/cards.py", line 88, in archive_column\n    timeout = column.cards[0].stale_after\n' * 220
)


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
def test_a_question_outweighs_pasted_text(ws, shape):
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


def test_a_new_subject_is_not_crowded_out_by_the_last(adopt):
    ws = adopt({FULL: FIVE_TOPICS + "\n" + kilns(1)})
    for _ in range(5):
        ws.recall(BACKUPS)
        ws.observe("Restic copies the database to the NAS at 02:30, and snapshots are kept for 90 days.")
    result = ws.recall("which irrigation valve sticks?")
    assert (topics(result), result.pointers) == (["Greenhouse"], [])


@pytest.mark.parametrize("message", ["之前那個的 timeout 是多少？", "back to the earlier one, what is its timeout?"])
def test_asking_for_the_earlier_one_returns_to_an_older_topic(ws, message):
    for session, last in (("a", message), ("b", "and what is its timeout?")):
        for said in (OLLAMA, BACKUPS, "when are cards on the task board archived?"):
            ws.recall(said, session)
        assert topics(ws.recall(last, session))[0] == ("Ollama fallback" if session == "a" else "Task board")


def test_a_follow_up_stays_in_a_titled_days_note_and_not_under_its_heading(adopt):
    ws = adopt(
        {
            FULL: FIVE_TOPICS,
            "memory/2026-03-08-boiler.md": "## Background\n\nThe boiler leaks.\n\n## Outcome\n\nPaid 300 for it.\n",
            "memory/2026-04-02-roof.md": "## Background\n\nA tile fell.\n\n## Outcome\n\nPaid 90 for it.\n",
        }
    )
    ws.recall("does the boiler leak?")
    assert "300" in ws.recall("and what was paid for that?").blocks[0].text


def test_hits_and_the_topic_hold_among_150_topics_that_share_their_words(adopt, root):
    chance = random.Random(1)
    things = "pump valve sensor gateway printer router camera boiler kiln scale freezer mixer lift fan meter".split()
    places = "attic cellar barn office garage kitchen studio porch shed depot".split()
    facts = ("firmware is updated in {}", "filter is replaced in {}", "warranty ends in {}", "is calibrated in {}")
    notes = "".join(
        f"## {place.title()} {thing}\n\n"
        + "".join(f"- The {thing} {fact.format(chance.randrange(2030, 2050))}.\n" for fact in facts)
        + "\n"
        for thing in things
        for place in places
    )
    ws = adopt({FULL: notes})
    asked = ["when is the barn freezer calibrated?", "and its firmware?", "when does the freezer's warranty end?"]
    results = [ws.recall(message) for message in (*asked, "is the filter replaced then too?", asked[0])]
    assert {topic for result in results for topic in result.hits} == {"Barn freezer"}
    assert [result.topic for result in results[2:]] == ["Barn freezer"] * 3
    assert list(state(root)["last_hit"]) == ["Barn freezer"]


@pytest.mark.parametrize(
    ("heading", "first", "update", "question"),
    [
        ("牙醫", "下次回診是 12 月 5 日下午三點。", "回診改到 12 月 19 日。", "牙醫下次回診是什麼時候？"),
        (
            "Piano",
            "The next tuning visit is on the 5th.",
            "Tuning moved to the 19th.",
            "when is the next piano tuning visit?",
        ),
    ],
)
def test_a_later_note_under_the_same_heading_comes_too(adopt, heading, first, update, question):
    days = {"memory/2026-11-02.md": f"## {heading}\n\n{first}\n", "memory/2026-11-20.md": f"## {heading}\n\n{update}\n"}
    result = adopt({FULL: FIVE_TOPICS, **days}).recall(question, explain=True)
    assert update in result.text
    assert min(verdict.chance for verdict in result.explanation if verdict.included) > 0.2


def test_a_weak_match_on_a_new_subject_does_not_bring_the_last_one(ws):
    ws.recall(BACKUPS)
    assert sorted(topics(ws.recall("what is the timeout?"))) == ["Ollama fallback", "Task board"]


@pytest.mark.parametrize(("heading", "question"), [("今天", "今天天氣如何"), ("Today", "is it sunny today?")])
def test_today_does_not_match_another_days_today(adopt, heading, question):
    ws = adopt({FULL: FIVE_TOPICS, "memory/2020-01-02.md": f"## {heading}\n\n去了市場。Bought fish.\n"})
    assert ws.recall(question).text == ""
