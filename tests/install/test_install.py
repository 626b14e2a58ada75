"""Installs the project the ways that users do, outside the checkout. Needs a package index."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers import PROJECT, commit, git, read

PIP_ENVIRONMENT = dict(os.environ)  # Taken before the tests hide the home folder, where pip's index may be set.


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "-q", *map(str, arguments)], env=PIP_ENVIRONMENT, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_with_its_templates(tmp_path, root, source):
    checkout = tmp_path / "checkout"
    for name in git(PROJECT, "ls-files", "-zco", "--exclude-standard", ":!tests").split("\0"):
        if (PROJECT / name).is_file():
            (checkout / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, checkout / name)
    commit(checkout)
    wanted = f"git+file://{checkout}"
    if source == "wheel":
        pip("wheel", "--no-deps", "-w", tmp_path, checkout)
        (wanted,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    pip("--python", tmp_path / "env/bin/python", "install", wanted)
    shutil.rmtree(checkout)

    def memidx(*arguments):
        done = subprocess.run([tmp_path / "env/bin/memidx", *arguments], cwd=root, capture_output=True, check=True)
        assert done.stderr == b""
        return done.stdout.decode()

    (root / "MEMORY.md").write_text("# 記憶\n\n店裡的貓叫麻糬。\n", encoding="utf-8")
    memidx("init")
    assert "openclaw.json" in memidx("connect", "openclaw") and "SKILL.md" in memidx("connect", "codex")
    event = json.dumps({"hook_event_name": "UserPromptSubmit", "cwd": str(root), "prompt": "店里的猫叫什么？"})
    told = subprocess.check_output([tmp_path / "env/bin/memidx-hook", "codex"], input=event.encode())
    assert "麻糬" in json.loads(told)["hookSpecificOutput"]["additionalContext"]
    assert "的設定" in read(root, "memidx.toml") and "麻糬" in memidx("recall", "店里的猫叫什么？")
