"""A correction of one clause keeps the others."""

import pytest
from helpers.tables import table_rows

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
"""


@pytest.mark.parametrize(("stored", "correction", "result"), table_rows(CORRECTIONS))
def test_correcting_an_entry(ws, stored, correction, result):
    corrected = ws.correct(ws.add("fact", stored).id, correction)
    assert corrected.content == result and corrected.replaced.content == stored


def test_a_strangers_clause_does_not_become_the_users_word(ws):
    entry = ws.add("fact", "Ana lives in Rome and works at Acme", imported_from="a colleague")
    assert ws.correct(entry.id, "Ana lives in Milan").content == "Ana lives in Milan"
