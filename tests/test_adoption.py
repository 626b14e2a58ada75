"""`status` and the hook agree on whether a workspace has been adopted."""

import shutil

from helpers import BACKUPS, payload, run_hook

from indexer import Workspace


def test_status_says_why_the_hook_recalls_nothing_in_a_copy(ws, root, tmp_path):
    copy = shutil.copytree(root, tmp_path / "copy")
    prompt = payload("codex", "UserPromptSubmit", copy, prompt=BACKUPS)
    assert ws.status().problems == [] and run_hook("codex", stdin=prompt) == {}
    assert Workspace(copy).status().problems == [
        "This folder has not been adopted, so hooks recall nothing here. Run `memidx init`."
    ]
    assert Workspace.init(copy).status().problems == [] and "Restic" in str(run_hook("codex", stdin=prompt))
