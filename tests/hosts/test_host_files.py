"""What a host loads by itself is not sent to it again."""

import os
import time

import pytest
from helpers import FULL, append, commit, eventually, git, hook, memidx, write
from helpers.hooks import added_context
from helpers.projects import FIRED, KILN, SERVICED, VAN, event, project, with_claudes_memory

from indexer import Workspace
from indexer.hosts.server import ask
from indexer.notes.host_loading import claude_loads_whole
from indexer.transcripts.tool_calls import Read, files_read


@pytest.mark.parametrize(
    ("files", "loaded_by"),
    [
        ({"CLAUDE.md": KILN}, "claude-code"),
        ({".claude/CLAUDE.md": KILN}, "claude-code"),
        ({".claude/rules/studio/kiln.md": KILN}, "claude-code"),
        ({"AGENTS.md": KILN}, "claude-code codex"),
        ({"AGENTS.md": KILN, "CLAUDE.md": "Be brief.\n"}, "codex"),
        ({"AGENTS.md": KILN, "CLAUDE.md": "See @AGENTS.md.\n"}, "claude-code codex"),
        ({"AGENTS.md": KILN, "CLAUDE.md": "```\n@AGENTS.md\n```\n<!-- @AGENTS.md -->\n"}, "codex"),
        ({"AGENTS.md": "## Filler\n\n" + "Some words.\n" * 3000 + KILN}, "claude-code"),
    ],
    ids=range(8),
)
def test_a_project_with_only_such_files_is_recalled_to_the_hosts_that_lack_them(adopt, root, files, loaded_by):
    ws = adopt(files)
    assert "cone 6" in ws.search("kiln")[0].text
    for host in ("claude-code", "codex"):
        assert "Kiln" not in added_context(ws, host, event(root, "SessionStart"))
        assert ("cone 6" in added_context(ws, host, event(root, prompt=FIRED))) == (host not in loaded_by)


def test_a_note_that_repeats_such_a_file_is_not_sent_either(adopt, root):
    ws = adopt({FULL: KILN, "CLAUDE.md": f"# Studio\n\n{KILN}".replace("\n", "\r\n")})
    assert added_context(ws, "claude-code", event(root, prompt=FIRED)) == ""


def test_what_is_added_in_mid_session_is_sent_as_the_host_does_not_see_it(adopt, root):
    ws = adopt({"CLAUDE.md": KILN})
    added_context(ws, "claude-code", event(root, "SessionStart"))
    append(root, "CLAUDE.md", f"\n{VAN}")
    os.utime(root / "CLAUDE.md", (time.time() + 1,) * 2)
    assert "Oakmoor" in added_context(ws, "claude-code", event(root, prompt=SERVICED))
    assert "cone 6" not in added_context(ws, "claude-code", event(root, prompt=FIRED))


@pytest.mark.parametrize(
    ("name", "text", "is_loaded"),
    [
        (".claude/CLAUDE.md", "@../MEMORY.md", True),
        ("CLAUDE.local.md", "Read @MEMORY.md.", True),
        ("CLAUDE.md", "Write `@MEMORY.md` to import it.\n\n~~~\n@MEMORY.md\n~~~\n", False),
    ],
)
def test_an_imported_index_is_not_sent_in_a_checkout_or_its_worktree(tmp_path, name, text, is_loaded):
    root = project(tmp_path / "app")
    write(root, {name: text})
    commit(root)
    git(root, "worktree", "add", tmp_path / "feature")
    for folder in (root, tmp_path / "feature"):
        opening = added_context(Workspace(root), "claude-code", event(folder, "SessionStart", folder.name))
        assert ("[Kiln]" not in opening) == is_loaded


def test_the_hooks_environment_counts_and_not_the_watchers(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
        memory = with_claudes_memory(tmp_path / "app")
    Workspace.init(memory)
    git(tmp_path / "app", "worktree", "add", tmp_path / "feature")
    monkeypatch.delenv("MEMIDX_AUTOSTART")
    try:
        hook("codex", stdin=event(tmp_path / "app", "Stop"))
        assert eventually(lambda: ask(memory, "ping"))
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
        assert hook("claude-code", stdin=event(tmp_path / "feature", "SessionStart", "a")) == ""
        monkeypatch.setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
        assert "things to know" in hook("claude-code", stdin=event(tmp_path / "feature", "SessionStart", "b"))
    finally:
        memidx(memory, "watch", "--stop")


def test_a_forked_session_has_what_its_parent_had(tmp_path):
    ws = Workspace(project(tmp_path / "app", KILN + VAN))
    for name, fields in (("SessionStart", {}), ("UserPromptSubmit", {"prompt": FIRED}), ("Stop", {})):
        added_context(ws, "claude-code", event(ws.path, name, "parent", **fields))
    for session, seconds in (("fork", 0), ("of another", 600)):
        start = event(ws.path, "SessionStart", session, source="fork", seconds_since_last_response=seconds)
        assert added_context(ws, "claude-code", start) == ""
        assert ("cone 6" in added_context(ws, "claude-code", event(ws.path, session=session, prompt=FIRED))) == bool(
            seconds
        )


def test_front_matter_does_not_count_towards_claude_codes_lines():
    assert claude_loads_whole("---\ntitle: Memory\n---\n" + "- A line.\n" * 200) and not claude_loads_whole("x\n" * 201)


@pytest.mark.parametrize(
    ("command", "read"),
    [
        (r"Get-Content memory\db.md", Read("/p/memory/db.md")),
        (r"Set-Location memory; gc -Path '.\db.md' -TotalCount 20", Read("/p/memory/./db.md", 1, 20)),
        (r"cat memory\db.md", Read("/p/memory/db.md")),
    ],
)
def test_reads_through_powershell(command, read):
    assert list(files_read("PowerShell", {"command": command}, "/p")) == [read]
