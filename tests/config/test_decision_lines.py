import tomllib

import pytest

from indexer.config.decision_lines import decision_on, line_of, with_decisions_changed
from indexer.config.decisions import Decision


@pytest.mark.parametrize("topic", ["Backups", 'a "b" \\ # c', "茶葉", "a\x7fb\x1b"])
def test_a_decision_reads_back_from_its_line(topic):
    decision = Decision("2026-01-01T00:00:00Z", "hide", topic, words="x, y")
    line = line_of(decision, 0, "why")
    assert decision_on(line) == decision and line.endswith('y" }  # why') and tomllib.loads(line)


def test_a_decision_is_changed_however_its_line_is_spaced_and_whatever_is_around_it():
    text = (
        "<<<<<<< ours\r\n"
        "review.\"1 00\" = {words='wombat', action='hide', topic='A'} # mine\r\n"
        'review."2 00" = { action = "mute", topic = "B" }\r\n'
        "review the wombat\r\n"
    )
    changed = with_decisions_changed(text, lambda old: None if old.topic == "B" else old._replace(words=""))
    first, second, third = changed.splitlines(keepends=True)
    assert (first, third) == ("<<<<<<< ours\r\n", "review the wombat\r\n")
    assert decision_on(second) == Decision("1", "hide", "A") and second.endswith("# mine\r\n")
