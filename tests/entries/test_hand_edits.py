import pytest
from helpers import FULL, append, commit, edit, everything_under, git, read, write
from helpers.entries import contents, first_hit_id, offered

from indexer import Workspace
from indexer.places import own_name


def test_an_entry_that_is_edited_wrapped_or_moved_by_hand_keeps_its_id(ws, root):
    name = ws.add("fact", "The van takes diesel", topic="Van").id
    line = read(root, FULL).splitlines()[-1]
    edit(root, FULL, line, "")
    moved = line.replace("takes diesel", "takes\n  petrol").replace("type=fact", "Type = Fact")
    write(root, {"memory/van.md": f"# Van\n\n{moved}\n"})
    assert [(entry.id, entry.content, entry.path) for entry in ws.get("petrol")] == [
        (name, "The van takes petrol", "memory/van.md")
    ]
    ws.update(name, "tags", "car")
    assert read(root, "memory/van.md").count("\n") == 3
    assert ws.update(name, "topic", "Backups").path == FULL and "petrol" not in read(root, "memory/van.md")


def test_a_merge_keeps_the_strongest_version_and_the_review_settles_the_rest(ws, root, tmp_path, private_home):
    gone, old, edited = (
        ws.add("fact", text, topic="Van").id for text in ("Code is zebra", "It is blue", "It seats two")
    )
    commit(root)
    git(root, "clone", "-q", ".", str(tmp_path / "clone"))
    other = Workspace.init(tmp_path / "clone")
    ws.forget(gone), ws.correct(old, "It is green"), ws.update(edited, "content", "It seats three")
    for name in (gone, old, edited):
        other.update(name, "tags", "van")
    commit(root), commit(other.path)
    git(root, "pull", "-q", "--no-rebase", str(other.path), check=False)
    ws.sync()
    assert read(root, FULL).count(f"id={gone}") == 2 and f"memidx forget {gone}" in ws.warnings[0]
    assert (
        contents(ws.list_entries()) == ["It seats three", "It is green"]
        and not ws.search("zebra blue")
        and "zebra" not in read(root)
    )
    assert len(ws.apply_review([proposal.id for proposal in offered(ws, "reconcile")]).applied) == 3
    assert b"zebra" not in everything_under(private_home / ".cache/memidx" / own_name(str(root)))
    assert "zebra" not in read(root, FULL) and "~~It seats two~~" in read(root, FULL) and not offered(ws, "reconcile")


@pytest.mark.parametrize(
    "old, new",
    [
        (" -->\n", " --> see `move.md`\n"),
        (" type=", "\n  type="),
        ("<!-- ", "<!--\n  "),
        (" ", "\xa0"),
        ("~~ <", "~~ (old) <"),
    ],
)
def test_a_struck_entry_stays_struck_through_hand_edits(ws, root, old, new):
    name = ws.add("fact", "Office is in Berlin").id
    ws.correct(name, "Office is in Paris")
    line = next(line for line in read(root, FULL).splitlines(keepends=True) if "Berlin" in line)
    edit(root, FULL, line, line.replace(old, new))
    assert not ws.search("Berlin") and ws.list_entries(retired=True)[0].id == name
    write(root, {FULL: read(root, FULL).replace("~~", "")})
    assert first_hit_id(ws, "Berlin") == name


def test_a_copied_line_is_an_entry_too_and_the_review_gives_it_an_id(ws, root):
    ws.add("fact", "The van takes diesel")
    append(root, FULL, read(root, FULL).splitlines()[-1].replace("van takes diesel", "shed is locked") + "\n")
    assert len(ws.list_entries()) == 2
    ws.apply_review([offered(ws, "reconcile")[0].id])
    assert len({entry.id for entry in ws.list_entries()}) == 2
