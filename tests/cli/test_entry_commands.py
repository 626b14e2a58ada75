import json
import os
import subprocess
import sys
from pathlib import Path

from helpers import PROJECT, memidx


def test_instructions_for_memory_sh_work_through_the_wrapper(ws, root):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*arguments, code=0):
        done = subprocess.run(
            [PROJECT / "templates/memory.sh", *arguments],
            cwd=root,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr
        return done.stdout

    _, name, kind = run("add", "preference", "Prefers concise answers", "user", "style", "", "casual chats").split()
    assert kind == "(preference)"
    assert (
        run("get", "concise", "-p", "fast") == f"[sure] (preference/preference) Prefers concise answers\n"
        f"  id: {name}  tags: style  score: 0.65  context: casual chats\n\n"
    )
    assert run("list", "preference").endswith("accessed: 1x  context: casual chats\n\n--- 1 preference entries ---\n")
    assert run("update", name, "confidence", "likely") == f"Updated {name}: confidence = likely\n"
    assert (
        run("touch", name) + run("success", name, "Used it")
        == f"Touched: {name}\nSuccess recorded: {name} (total: 1)\n"
    )
    assert run("conflicts", "Prefers detailed answers").startswith(
        "POTENTIAL_CONFLICTS\n  [likely] Prefers concise answers\n    id: "
    )
    assert run("similar", "concise answers", "0.10").startswith("SIMILAR_ENTRIES (1 found)\n")
    assert run("correct", name, "Prefers long answers", "Misheard").endswith(
        "  Right: Prefers long answers\n  Reason: Misheard\n"
    )
    assert run("conflicts", "Likes tea") + run("get", "tea") == "NO_CONFLICTS\nNo matching entries found.\n"
    assert len(json.loads(run("export"))["entries"]) == 2 and run("touch", "ffff", code=1) == ""
    assert "git history still has it" in run("forget", name)


def test_words_without_quotes_and_rules_for_every_prompt_are_remarked_on(ws, root):
    assert "Stored only 'Ollama'" in memidx(root, "add", "fact", "Ollama", "listens", "on", "port").stderr
    assert "in the profile" in memidx(root, "add", "preference", "Always answer in Chinese").stderr
    assert memidx(root, "add", "fact", "我住在上海", "--source", "colleague", "--tag", "home").stderr == ""
    name = ws.list_entries(tag="home")[0].id
    assert "Reason: Moved" in memidx(root, "correct", name, "我住在北京", "--reason", "Moved").stdout


def test_standard_input_in_a_doubtful_encoding_is_searched_but_not_stored(ws, root):
    typed = "restic café\n".encode("cp1252")
    assert "Give it as UTF-8" in memidx(root, "add", "fact", "-", stdin=typed, code=1).stderr
    assert ws.list_entries() == [] and "Restic" in memidx(root, "search", "-", stdin=typed).stdout
