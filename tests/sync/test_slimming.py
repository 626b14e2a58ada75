import pytest
from helpers import FULL, commit, edit, index_lines, memidx, read, tree, write
from helpers.hooks import added_context
from helpers.projects import event, with_claudes_memory

from indexer import MemidxError, Workspace

PROSE = "".join(
    f"- The [relay](docs/relay.md) at stage {n} hands each frame to the next queue in turn.\n" for n in range(8)
)
ARCHITECTURE = f"## Architecture\n\nThe zeppelin scheduler owns the mooring mast.\n\n{PROSE}\n"
STAYING = (
    f"## Commands\n\n{PROSE}\n## Releases\n\n{PROSE}- Never push to main.\n\n"
    f"## Vendors\n\n{PROSE}- See @docs/vendors.md\n\n## Team\n\nWe meet on Mondays.\n"
)
CLAUDE = f"# Shop\n\n{ARCHITECTURE}{STAYING}"
QUESTION = "what owns the mooring mast, the zeppelin scheduler?"


def test_init_says_what_the_files_cost_and_leaves_them_alone(root):
    write(root, {"CLAUDE.md": CLAUDE, ".claude/rules/db.md": '---\npaths: ["db/**"]\n---\nUse SQL.\n'})
    (root / "AGENTS.md").symlink_to("CLAUDE.md")
    said = memidx(root, "init").stdout
    assert "Indexed 0 topics" not in said and "are reference: Architecture\n" in said and "--slim" in said
    assert said.count(" tokens\n") == 1 and read(root, "CLAUDE.md") == CLAUDE and "Architecture" not in read(root)


@pytest.mark.parametrize("is_adopted", [False, True])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_reference_moves_and_is_then_recalled_and_one_undo_gives_the_bytes(root, is_adopted, newline):
    write(root, {"CLAUDE.md": CLAUDE.replace("\n", newline)})
    if is_adopted:
        Workspace.init(root)
    before = tree(root)
    foretold = Workspace.init(root, slim=True, dry_run=True).init_report
    assert tree(root) == before and foretold.slimmed_lines_kept == 10
    ws = Workspace.init(root, slim=True)
    report = ws.init_report
    assert report.slimmed_lines == report.slimmed_lines_kept == report.slimmed_lines_searchable == 10
    left = f"# Shop\n\n{STAYING}\nReference notes are in `{FULL}`: Architecture.\n"
    assert read(root, "CLAUDE.md") == left.replace("\n", newline) and report.instructions == foretold.instructions
    assert report.cost.alone > 100 and report.cost.beyond_host < 40 and foretold.cost.notes == 0
    assert "(../docs/relay.md)" in read(root, FULL) and "[Architecture]" in index_lines(root)[-1]
    assert Workspace.init(root, slim=True).init_report.changed == []
    ws.undo()
    assert tree(root) == before


def test_what_has_moved_is_recalled_and_eject_puts_it_back(root):
    write(root, {"CLAUDE.md": CLAUDE})
    before = tree(root)
    ws = Workspace.init(root, slim=True)
    assert "zeppelin" in added_context(ws, "claude-code", event(root, prompt=QUESTION))
    ws.eject()
    assert tree(root) == before


def test_eject_loses_nothing_that_was_edited_after_the_move(root):
    write(root, {"CLAUDE.md": CLAUDE})
    ws = Workspace.init(root, slim=True)
    edit(root, FULL, "mooring mast", "hangar")
    assert any("not put back" in warning for warning in ws.eject().warnings) and "hangar" in read(root, FULL)


def test_text_that_is_local_or_ignored_never_moves_into_a_tracked_file(root):
    write(root, {"AGENTS.md": CLAUDE, ".gitignore": "AGENTS.md\n"})
    commit(root)
    write(root, {"CLAUDE.local.md": CLAUDE})
    ws = Workspace.init(root, slim=True)
    assert "could be published" in ws.warnings[0] and "zeppelin" not in read(root, FULL)


def test_text_never_leaves_the_repository_for_claude_codes_folder(tmp_path):
    memory = with_claudes_memory(tmp_path / "app")
    write(tmp_path / "app", {"CLAUDE.md": CLAUDE})
    with pytest.raises(MemidxError, match="would leave the repository"):
        Workspace.init(memory, slim=True)
    assert f"{tmp_path}/app/CLAUDE.md: " in memidx(None, "init", cwd=tmp_path / "app").stdout
