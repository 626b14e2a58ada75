"""What a turn adds: a passage, a pointer or nothing, and when the model is taken to have it already."""

import json
import random
import re

import pytest
from helpers import (
    BACKUPS,
    FIVE_TOPICS,
    FULL,
    OLLAMA,
    append,
    everything_under,
    hook_output,
    payload,
    read,
    state,
    write,
)
from hosts.test_hook import prompt, stop, told

from indexer import MemidxError
from indexer.recall import windows

WORKSHOP = """## Lathe

Never run the lathe with the chuck key in; test the brake first.

## Ledger

Each sale is one transaction: begin, then commit or roll back. Push the totals to the till at night.

## 陶窯

陶窯燒完先這樣悶一晚，再開門降溫。
"""
FILLER = "".join(f"- Shelf {n} holds ordinary crates that nobody has opened in a long while.\n" for n in range(12))


def topics(result):
    return [block.topic for block in result.blocks]


def kilns(count):
    return "".join(f"## Kiln {n}\n\n{FILLER}- The kiln's thermocouple reads {n} too low.\n\n" for n in range(count))


def test_a_plain_question_gets_its_passage_whole_and_nothing_else(ws):
    result = ws.recall(BACKUPS)
    assert (topics(result), result.pointers, result.blocks[0].excerpt) == (["Backups"], [], False)
    assert result.need >= 0.9


def test_among_equals_a_few_give_their_best_lines_and_the_next_are_pointed_to(adopt, root):
    result = adopt({FULL: kilns(20)}).recall("how far off is the thermocouple?", budget=5000)
    assert 0 < len(result.blocks) <= 6 and 0 < len(result.pointers) <= 6 and result.tokens < 1000
    assert all(block.excerpt and "thermocouple" in block.text for block in result.blocks)
    assert not {block.id for block in result.blocks} & {pointer.id for pointer in result.pointers}
    lines = read(root, FULL).split("\n")
    named = re.findall(r"memory/MEMORY_FULL\.md:(\d+)-(\d+)", result.text)
    assert len(named) == len(result.blocks) + len(result.pointers)
    assert all("thermocouple" in "".join(lines[int(first) - 1 : int(last)]) for first, last in named)


def test_pointers_that_come_back_in_a_note_are_not_indexed(adopt, root):
    ws = adopt({FULL: kilns(20)})
    echo = ws.recall("how far off is the thermocouple?").text
    write(root, {"memory/chat.md": f"# Chat\n\n{echo}\n- memory/x.md:1-2 is my own quokka line\n"})
    assert "Open if useful" in echo
    assert [hit.text for hit in ws.search("kiln useful quokka", 50) if hit.topic == "Chat"] == [
        "- memory/x.md:1-2 is my own quokka line"
    ]


def test_the_recall_setting_moves_the_bar(adopt, root):
    ws, spent = adopt({FULL: kilns(20)}), []
    for mode in ("quiet", "balanced", "eager"):
        write(root, {"memidx.toml": f'recall = "{mode}"\nbudget = 5000\n'})
        spent.append(ws.recall("how far off is the thermocouple?", dry_run=True).tokens)
    assert 0 < spent[0] < spent[1] < spent[2]
    write(root, {"memidx.toml": 'recall = "loud"\n'})
    with pytest.raises(MemidxError, match='one of "quiet", "balanced", "eager"'):
        ws.recall(BACKUPS)


@pytest.mark.parametrize("chore", ["rerun the tests", "push it", "ok commit this", "/review", "跑一下測試"])
def test_a_chore_is_no_evidence_for_a_note_that_happens_to_hold_its_words(adopt, chore):
    ws = adopt({FULL: WORKSHOP})
    assert ws.recall(chore).text == ""
    assert topics(ws.recall("can I run the lathe with the key in?")) == ["Lathe"]


def test_a_rule_that_was_stored_about_a_chore_comes_with_it(ws):
    ws.add("workflow", "Sign off each commit with -s")
    assert "Sign off" in ws.recall("commit this").text


@pytest.mark.parametrize(
    "remark",
    [
        "太棒了",
        "嗯 先這樣吧",
        "明天會下雨嗎",
        "neat",
        "that worked",
        "who won the football on Sunday?",
        "tell me a riddle",
    ],
)
def test_a_remark_or_another_subject_gets_nothing_in_mid_topic(adopt, remark):
    ws = adopt({FULL: WORKSHOP})
    for _ in range(3):
        assert topics(ws.recall("陶窯燒完要怎麼降溫？")) == ["陶窯"]
    assert ws.recall(remark).text == ""


def test_a_new_subject_is_not_crowded_out_by_the_last(adopt):
    ws = adopt({FULL: FIVE_TOPICS + "\n" + kilns(1)})
    for _ in range(5):
        ws.recall(BACKUPS)
        ws.observe("Restic copies the database to the NAS at 02:30, and snapshots are kept for 90 days.")
    result = ws.recall("which irrigation valve sticks?")
    assert (topics(result), result.pointers) == (["Greenhouse"], [])


@pytest.mark.parametrize("message", ["之前那個的 timeout 是多少？", "back to the earlier one, what is its timeout?"])
def test_the_one_from_before_is_an_older_subject(ws, message):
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


def test_one_hit_among_quiet_turns_is_not_dominance():
    assert windows.dominant([[], ["A"], [], []], 0.7) is None
    assert windows.dominant([["A"], [], ["A"], ["A"]], 0.7) == "A"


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


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_an_interrupted_prompt_gets_its_passage_again(ws, root, host):
    assert "Restic" in told(ws, host, prompt(root, host=host))
    assert "Restic" in told(ws, host, prompt(root, "when does restic copy to the NAS?", "2", host))
    told(ws, host, stop(root, host, reply=""))
    assert told(ws, host, prompt(root, turn="3", host=host)) == ""


def test_the_end_of_a_later_turn_does_not_deliver_an_interrupted_one(ws, root):
    told(ws, "claude-code", prompt(root))
    told(ws, "claude-code", prompt(root, "thanks", "2"))
    told(ws, "claude-code", stop(root))
    assert "Restic" in told(ws, "claude-code", prompt(root, turn="3"))


def test_what_a_rewind_may_have_dropped_is_pointed_to_and_at_last_sent_again(ws, root):
    answers = []
    for turn in range(23):
        answers.append(told(ws, "claude-code", prompt(root, turn=str(turn))))
        told(ws, "claude-code", stop(root))
    assert [turn for turn, text in enumerate(answers) if text] == [0, 4, 21]
    assert "Restic" not in answers[4] and f"{FULL}:13-13" in answers[4] and "Restic" in answers[21]


@pytest.mark.parametrize(
    ("tool", "arguments", "is_sent"),
    [("Read", {"file_path": FULL}, False), ("Bash", {"command": f"cat {FULL} | wc -l"}, True)],
)
def test_what_the_agent_has_read_itself_is_not_sent(ws, root, tool, arguments, is_sent):
    told(ws, "claude-code", prompt(root, OLLAMA))
    told(ws, "claude-code", payload("claude-code", "PostToolUse.Read", root, tool_name=tool, tool_input=arguments))
    told(ws, "claude-code", stop(root))
    assert ("Restic" in told(ws, "claude-code", prompt(root, turn="2"))) == is_sent


def test_a_model_that_works_elsewhere_is_told_once_where_the_paths_start(ws, root, tmp_path):
    assert str(root) not in told(ws, "codex", prompt(root, host="codex"))
    assert f"start at {root}\n" in told(ws, "claude-code", prompt(tmp_path))
    told(ws, "claude-code", stop(tmp_path))
    second = told(ws, "claude-code", prompt(tmp_path, OLLAMA, "2"))
    assert "qwen" in second and str(root) not in second


def test_the_user_is_told_what_was_added_unless_they_switch_that_off(ws, root):
    def output(turn):
        return json.loads(hook_output(ws, "codex", prompt(root, BACKUPS, turn, "codex")))

    assert re.fullmatch(r"memidx added Backups \(\d+ tokens\)", output("1")["systemMessage"])
    append(root, "memidx.toml", "notice = false\n")
    assert list(output("2")) == ["hookSpecificOutput"]


def test_a_session_keeps_no_word_of_a_message_when_the_log_is_off(ws, root, private_home):
    append(root, "memidx.toml", "turn_log = false\n")
    ws.recall("is the solenoid a wombat?")
    ws.observe("The solenoid is no wombat.")
    (session,) = private_home.rglob("sessions")
    assert b"heard" in everything_under(session) and b"solenoid" not in everything_under(session)


def test_a_question_about_a_chore_finds_the_note_with_that_heading(adopt):
    ws = adopt({FULL: WORKSHOP + "\n## Commit style\n\nImperative mood, at most sixty characters.\n"})
    assert topics(ws.recall("how should I write the commit message?"))[0] == "Commit style"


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
