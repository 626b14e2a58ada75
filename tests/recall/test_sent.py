import pytest
from helpers import FULL, OLLAMA, payload
from helpers.hooks import added_context, prompt, stop


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_an_interrupted_prompt_gets_its_passage_again(ws, root, host):
    assert "Restic" in added_context(ws, host, prompt(root, host=host))
    assert "Restic" in added_context(ws, host, prompt(root, "when does restic copy to the NAS?", "2", host))
    added_context(ws, host, stop(root, host, reply=""))
    assert added_context(ws, host, prompt(root, turn="3", host=host)) == ""


def test_the_end_of_a_later_turn_does_not_deliver_an_interrupted_one(ws, root):
    added_context(ws, "claude-code", prompt(root))
    added_context(ws, "claude-code", prompt(root, "thanks", "2"))
    added_context(ws, "claude-code", stop(root))
    assert "Restic" in added_context(ws, "claude-code", prompt(root, turn="3"))


def test_what_a_rewind_may_have_dropped_is_pointed_to_and_at_last_sent_again(ws, root):
    answers = []
    for turn in range(23):
        answers.append(added_context(ws, "claude-code", prompt(root, turn=str(turn))))
        added_context(ws, "claude-code", stop(root))
    assert [turn for turn, text in enumerate(answers) if text] == [0, 4, 21]
    assert "Restic" not in answers[4] and f"{FULL}:13-13" in answers[4] and "Restic" in answers[21]


@pytest.mark.parametrize(
    ("tool", "arguments", "is_sent"),
    [("Read", {"file_path": FULL}, False), ("Bash", {"command": f"cat {FULL} | wc -l"}, True)],
)
def test_what_the_agent_has_read_itself_is_not_sent(ws, root, tool, arguments, is_sent):
    added_context(ws, "claude-code", prompt(root, OLLAMA))
    added_context(
        ws, "claude-code", payload("claude-code", "PostToolUse.Read", root, tool_name=tool, tool_input=arguments)
    )
    added_context(ws, "claude-code", stop(root))
    assert ("Restic" in added_context(ws, "claude-code", prompt(root, turn="2"))) == is_sent
