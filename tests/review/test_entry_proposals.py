from helpers import read, write


def test_conflicts_and_patterns_are_reported_and_wait_in_the_review(ws, root):
    old = ws.add("fact", "Team uses Jest for tests")
    new = ws.add("fact", "Team uses Vitest")
    assert [entry.id for entry in new.conflicts] == [old.id] and not ws.add("fact", "Team uses PostgreSQL").conflicts
    steps = [
        ws.add("procedure", f"Run the {tool} before committing", tags="git")
        for tool in ("linter", "tests", "formatter")
    ]
    assert [step.pattern for step in steps] == [None, None, "Recurring procedure: Run, before, committing"]
    ws.review()
    assert "## Things to remember" in read(root, "memory/REVIEW.md")
    write(root, {"memory/REVIEW.md": read(root, "memory/REVIEW.md").replace("- [ ]", "- [x]")})
    assert [proposal.action for proposal in ws.apply_review().applied] == ["conflict", "pattern"]
    assert old.id not in [entry.id for entry in ws.list_entries()] and ws.list_entries("pattern")[0].tags == ["git"]
    assert ws.review().proposals == []
