"""Whether a message needs any memory."""

import pytest
from helpers import BACKUPS, FULL, write
from helpers.notes import kilns
from helpers.turns import topics

from indexer import MemidxError

WORKSHOP = """## Lathe

Never run the lathe with the chuck key in; test the brake first.

## Ledger

Each sale is one transaction: begin, then commit or roll back. Push the totals to the till at night.

## 陶窯

陶窯燒完先這樣悶一晚，再開門降溫。
"""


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
def test_a_routine_command_recalls_no_note_that_happens_to_hold_its_words(adopt, chore):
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


def test_a_question_about_a_chore_finds_the_note_with_that_heading(adopt):
    ws = adopt({FULL: WORKSHOP + "\n## Commit style\n\nImperative mood, at most sixty characters.\n"})
    assert topics(ws.recall("how should I write the commit message?"))[0] == "Commit style"
