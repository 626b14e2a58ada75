import pytest
from helpers import FULL, append, commit, git, read
from helpers.entries import contents, notice, offered


def test_only_requests_and_clear_corrections_are_stored_unasked(ws, root):
    ws.add("fact", "Team uses Jest for tests")
    for message in (
        "Remember that the van takes diesel",
        "No, we use Vitest, not Jest",
        "I live in Lisbon",
        "I hate ORMs",
    ):
        notice(ws, message)
    for attempt, part in (("1", "header"), ("1", "header"), ("2", "footer")):
        notice(ws, f"Style the {part} with Tailwind", attempt)
    assert contents(ws.list_entries()) == ["The van takes diesel", "Team uses Vitest, not Jest"]
    assert len(offered(ws, "remember")) == 2
    notice(ws, "Do the menu in Tailwind", "3")
    tailwind, orms, lisbon = offered(ws, "remember")
    assert "inferred" in tailwind.why and "Prefers Tailwind" in tailwind.why
    commit(root)
    ws.apply_review([lisbon.id], dismiss=[orms.id], commit=True)
    assert ws.list_entries()[-1].content == "User lives in Lisbon" and offered(ws, "remember") == [tailwind]
    assert "ORM" not in git(root, "log", "-p")


@pytest.mark.parametrize("mode, stored", [("all", 2), ("off", 0)])
def test_one_setting_stores_everything_or_nothing(ws, root, mode, stored):
    append(root, "memidx.toml", f'remember = "{mode}"\n')
    notice(ws, "I live in Lisbon. Remember that the van takes diesel.")
    assert len(ws.list_entries()) == stored and not offered(ws, "remember")


def test_a_silent_correction_leaves_text_that_says_more(ws, root):
    append(root, FULL, "\n## Tests\n\n- Team uses Jest for tests; ask Priya before touching the snapshots\n")
    notice(ws, "No, we use Vitest for tests, not Jest.")
    assert "~~" not in read(root, FULL) and len(offered(ws, "conflict")) == 1
