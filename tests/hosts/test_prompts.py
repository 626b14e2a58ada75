import json

import pytest
from helpers import BACKUPS, everything_under
from helpers.hooks import output_for_prompt
from helpers.prompts import INFO, NOT_TYPED, OTHER, REQUEST

from indexer.learn import inbox


@pytest.mark.parametrize("host", ["claude-code", "codex", "openclaw"])
def test_a_prompt_without_words_leaves_no_trace(ws, root, private_home, host):
    for number, prompt in enumerate(NOT_TYPED):
        assert output_for_prompt(ws, host, prompt, str(number)) == "", prompt
        assert ws.recall(prompt).silence == NOT_TYPED[prompt] and ws.extract(prompt) == []
    assert inbox.waiting(root) == [] and ws.review().turns == 0
    assert b"Remember that" not in everything_under(private_home)
    output_for_prompt(ws, host, f"{INFO}{REQUEST}", "typed")
    assert [json.loads(path.read_text())["text"] for path in inbox.waiting(root)] == [REQUEST]


def test_openclaw_may_say_beside_the_message_that_it_is_not_the_persons(ws, root):
    assert output_for_prompt(ws, "openclaw", OTHER, context={"inputProvenance": {"kind": "inter_session"}}) == ""
    assert output_for_prompt(ws, "openclaw", f"[Forwarded from Bo]\n{OTHER}", currentUserMessage=OTHER) == ""
    assert inbox.waiting(root) == []
    assert "solenoid" in output_for_prompt(ws, "openclaw", f"{INFO}{OTHER}", currentUserMessage=OTHER)


def test_only_prompts_that_a_person_typed_are_logged_as_needing_nothing(ws):
    for number, prompt in enumerate([BACKUPS, "/commit", "thanks", "<task-notification>done</task-notification>"]):
        output_for_prompt(ws, "claude-code", prompt, str(number))
    reasons = [turn.silence for turn in ws.why(whole_session=True).turns]
    assert reasons == [None, "a command without arguments", "small talk"]
