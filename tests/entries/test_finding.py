import pytest
from helpers import commit, git, tree
from helpers.entries import contents


def test_reading_never_dirties_git(ws, root):
    name = ws.add("fact", "The van is parked behind the bakery").id
    commit(root)
    ws.get("van"), ws.touch(name[:4]), ws.success(name), ws.recall("where is the van parked?"), ws.export()
    assert git(root, "status", "--porcelain") == "" and ws.list_entries()[0].access_count == 4


def test_get_ranks_by_the_five_weights(ws, days_pass):
    ws.add("fact", "Team uses PostgreSQL database", tags="code.database,tools")
    ws.add("fact", "Scripts are short", "inferred", "code.python")
    assert [(e.content, e.score) for e in ws.get("postgresql")] == [("Team uses PostgreSQL database", 0.65)]
    assert [e.score for e in ws.get("code")] == [0.6, 0.41]
    assert contents(ws.list_entries(tag="code.python")) == ["Scripts are short"] and not ws.list_entries(tag="cod")
    assert ws.get("submarine") == [] and ws.get("code", classes=["preference"]) == []


def test_everything_works_in_chinese(ws):
    old = ws.add("preference", "使用者偏好簡潔的回答", tags="風格，語氣")
    assert ws.get("简洁")[0].id == ws.get("风格")[0].id == ws.similar("喜欢简洁的回答")[0].id == old.id
    assert ws.add("preference", "使用者偏好简洁的回答。").duplicate
    assert ws.conflicts("用户偏好详细的回答")[0].id == old.id and not ws.get("回家")


def test_confidence_rises_with_confirmation_or_success_and_falls_with_disuse(ws, root, days_pass):
    first, second = (ws.add("fact", text, "inferred") for text in ("Project uses Svelte", "The cat is called Miso"))
    assert first.confidence == "uncertain" and ws.add("fact", "project uses svelte.").confidence == "sure"
    assert [ws.success(second.id).confidence for _ in range(3)] == ["uncertain", "uncertain", "sure"]
    before = tree(root)
    days_pass(70)
    assert [entry.confidence for entry in ws.list_entries()] == ["likely", "sure"]
    ws.get("svelte")
    assert ws.list_entries()[0].confidence == "likely" and tree(root) == before
    assert ws.update(first.id, "confidence", "sure").confidence == "sure"


@pytest.mark.parametrize(
    "stored, asked",
    [
        ("我们的数据库用 MySQL", "我们用什么数据库？"),
        ("我的生日是八月十二號", "我的生日是什麼時候？"),
        ("Team uses Jest for tests", "add tests for the login form"),
    ],
)
def test_a_short_entry_answers_a_plain_question(ws, stored, asked):
    ws.add("fact", stored), ws.add("fact", "User's manager is Dana", topic="People")
    assert stored in ws.recall(asked).text and not ws.recall("what does the user table look like?", "other").text
