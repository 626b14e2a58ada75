"""A correction of one clause keeps the others."""

import pytest
from helpers import memidx
from helpers.tables import table_rows

from indexer.hosts.chat_tools import _stored
from indexer.hosts.mcp_tools import brief

# What was stored | the correction | what then holds
CORRECTIONS = """
Bo lives in Rome, works at Acme and has a cat | Bo lives in Milan | Bo lives in Milan, works at Acme and has a cat
Ana lives in Rome and works at Acme | Ana works at Globex | Ana lives in Rome and works at Globex
The API runs on port 8080 and logs to a file | The API logs to syslog | The API runs on port 8080 and logs to syslog
小王住在上海，在腾讯工作，养了两只猫 | 小王住在北京 | 小王住在北京，在腾讯工作，养了两只猫
小王住在上海，在騰訊工作 | 小王在阿里工作 | 小王住在上海，在阿里工作
We use Jest, because it is in the template | We use Vitest | We use Vitest
The flag is red, white and blue | The flag is green | The flag is green
Ana lives in Rome and works at Acme | Ana lives in Oslo and works at Globex | Ana lives in Oslo and works at Globex
Ana lives in Rome and works at Acme | That was somebody else | That was somebody else
Ana works at Acme and Bob works at Initech | Bob works at Globex | Ana works at Acme and Bob works at Globex
用户对花生和海鲜过敏 | 用户对海鲜不过敏 | 用户对花生过敏；用户对海鲜不过敏
Bo likes figs, green tea and jazz | Bo does not like figs | Bo likes green tea and jazz; Bo does not like figs
"""
ALLERGIES = "User is allergic to peanuts and shellfish"
TESTS = "We use Jest for unit tests and Cypress for e2e"
SERVER = "The staging server is in Frankfurt and runs Debian 12"
USER, ANA = "User is allergic to peanuts and works at Acme", "Ana lives in Rome and works at Acme"


@pytest.mark.parametrize(("stored", "correction", "result"), table_rows(CORRECTIONS))
def test_correcting_an_entry(ws, stored, correction, result):
    corrected = ws.correct(ws.add("fact", stored).id, correction)
    assert corrected.content == result and corrected.replaced.content == stored


def test_a_strangers_clause_does_not_become_the_users_word(ws):
    entry = ws.add("fact", "Ana lives in Rome and works at Acme", imported_from="a colleague")
    corrected = ws.correct(entry.id, "Ana lives in Milan")
    assert corrected.content == "Ana lives in Milan" and corrected.dropped == ["works at Acme"]


@pytest.mark.parametrize(
    ("stored", "correction", "result"),
    [
        (ALLERGIES, "User is not allergic to shellfish", "User is allergic to peanuts; {}"),
        (TESTS, "We use Playwright for e2e", "We use Jest for unit tests and Playwright for e2e"),
        (SERVER, "The staging server runs Ubuntu 24.04", "The staging server is in Frankfurt and runs Ubuntu 24.04"),
        (USER, "User works at Globex", "User is allergic to peanuts and works at Globex"),
    ],
)
def test_the_other_fact_stays(ws, stored, correction, result):
    corrected = ws.correct(ws.add("fact", stored).id, correction)
    assert corrected.content == result.format(correction) and corrected.dropped == []


@pytest.mark.parametrize(
    ("stored", "correction", "dropped"),
    [
        (USER, "User is retired", ["User is allergic to peanuts", "works at Acme"]),
        (ANA, "Bob lives in Rome", ["Ana lives in Rome", "works at Acme"]),
        (ANA, "Bob works at Globex", ["Ana lives in Rome", "works at Acme"]),
        (ANA, "Ana lives in Rome", ["works at Acme"]),
        (ANA, "Ana lives in Oslo and works at Acme", []),
        (ALLERGIES, "User is allergic to kiwi", [ALLERGIES]),
        (TESTS, "We don't use Jest for unit tests", ["We use Cypress for e2e"]),
        ("Team uses Jest", "Team uses Vitest", []),
    ],
)
def test_where_the_whole_is_replaced_what_went_with_it_is_named(ws, stored, correction, dropped):
    corrected = ws.correct(ws.add("fact", stored).id, correction)
    assert corrected.content == correction and corrected.dropped == dropped


def test_a_clause_that_is_replaced_without_being_contradicted_is_named(ws):
    assert ws.correct(ws.add("fact", USER).id, "User doesn't like peanuts").dropped == ["User is allergic to peanuts"]


def test_the_command_and_the_tools_say_what_was_dropped(ws, root):
    told = "No longer in memory: “User is allergic to peanuts”; “works at Acme”. Add again"
    assert told in memidx(root, "correct", ws.add("fact", USER).id, "User is retired").stdout
    corrected = ws.correct(ws.add("fact", USER).id, "User is a student")
    assert told in brief(corrected)["dropped"] and told in _stored(corrected)
