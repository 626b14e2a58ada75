import pytest
from helpers import FULL, read, tree, write
from helpers.entries import contents, first_hit_id

from indexer import MemidxError


def test_a_corrected_entry_is_struck_out_and_never_comes_back(ws, root):
    old = ws.add("preference", "Prefers Jest for tests", tags="code.testing")
    new = ws.correct(old.id[:5], "Prefers Vitest for tests", "Switched in May")
    assert f"- ~~Prefers Jest for tests~~ <!-- memidx id={old.id}" in read(root, FULL)
    assert f'superseded_by={new.id} reason="Switched in May"' in read(root, FULL)
    assert (new.type, new.tags, new.conflicts) == ("preference", ["code.testing"], [])
    assert contents(ws.list_entries("preference")) == contents(ws.list_entries("correction")) == [new.content]
    assert "Jest" not in repr([ws.search("Jest tests"), ws.get("Jest"), ws.recall("Jest for tests?").text, read(root)])
    for attempt in (lambda: ws.supersede(new.id, old.id), lambda: ws.supersede(new.id, new.id)):
        with pytest.raises(MemidxError, match="cycle"):
            attempt()
    with pytest.raises(MemidxError, match="not found"):
        ws.supersede("ffffffff", new.id)
    ws.undo()
    assert contents(ws.list_entries()) == [old.content] and ws.sync(check=True).in_sync


@pytest.mark.parametrize(
    "before, after",
    [
        (
            "- Keep it dry\n- The kiln fires at 900 degrees\n  - Ask first\n",
            "- Keep it dry\n- ~~The kiln fires at 900 degrees~~ X\n  - Ask first\n",
        ),
        ("- The kiln fires at 900 degrees. Keep it dry.\n", "- ~~The kiln fires at 900 degrees.~~ X\n- Keep it dry.\n"),
        (
            "Keep it dry. The kiln fires\nat 900 degrees. Ask first.\n",
            "Keep it dry. Ask first.\n\n- ~~The kiln fires at 900 degrees.~~ X\n",
        ),
        (
            "The kiln fires at 900 degrees.\n\nKeep it dry.\n",
            "- ~~The kiln fires at 900 degrees.~~ X\n\nKeep it dry.\n",
        ),
        (
            "| A | B |\n|---|---|\n| The kiln | fires at 900 degrees |\n| Clay | red |\n",
            "| A | B |\n|---|---|\n| Clay | red |\n\n- ~~The kiln: fires at 900 degrees~~ X\n",
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_correcting_hand_written_text_strikes_out_that_statement_alone(ws, root, before, after, newline):
    write(root, {"memory/pottery.md": f"# Pottery\n\n{before}\n## Glaze\n".replace("\n", newline)})
    new = ws.correct(first_hit_id(ws, "kiln"), "The kiln fires at 1200 degrees")
    text = read(root, "memory/pottery.md")
    assert text.replace(
        text[text.index("<!--") : text.index("-->") + 3], "X"
    ) == f"# Pottery\n\n{after}\n## Glaze\n".replace("\n", newline)
    assert [found.id for found in ws.search("kiln degrees")] == [new.id] and ws.search("dry clay")


def test_a_hit_that_says_several_things_is_not_guessed_at(ws, root):
    block, before = first_hit_id(ws, "restic"), tree(root)
    with pytest.raises(MemidxError, match=rf"{block}\.2  Snapshots are kept"):
        ws.forget(block)
    assert tree(root) == before
    assert [entry.id for entry in ws.conflicts("Snapshots are kept for 30 days")] == [f"{block}.2"]
    ws.forget(f"{block}.2")
    assert "90 days" not in read(root, FULL) and "at 02:30." in read(root, FULL)


def test_a_line_of_the_index_file_is_corrected_where_every_prompt_sees_it(ws, root):
    first = ws.correct(first_hit_id(ws, "shop opens"), "The shop opens at ten.")
    second = ws.correct(first.id, "The shop opens at eleven.")
    lines = [line.partition(" <!--")[0] for line in read(root).split("\n")[2:5]]
    assert lines == ["- ~~The shop opens at nine.~~", "- ~~The shop opens at ten.~~", "- The shop opens at eleven."]
    assert second.path == "MEMORY.md" and "opens" not in read(root, FULL) and ws.check_timeline() == []
