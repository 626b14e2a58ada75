"""Recall by meaning, as far as it needs no model. tests/real_model has the rest."""

import subprocess
import sys
from importlib.util import find_spec

import pytest
from helpers import BACKUPS, memidx, memidx_json

from indexer import MemidxError
from indexer.semantic import switch
from indexer.semantic.model import Model


def test_it_is_off_until_it_is_enabled(ws, root):
    semantic = memidx_json(root, "status")["semantic"]
    assert (semantic["state"], semantic["model"]) == ("off", None)


@pytest.mark.skipif(bool(find_spec("sentence_transformers")), reason="the extra is installed")
def test_without_the_extra_enable_says_what_to_install(ws, root):
    assert (
        "`semantic` extra" in memidx(root, "semantic", "enable", code=1).stderr and ws.semantic_status().state == "off"
    )


def test_with_no_watcher_words_answer_status_says_so_and_no_model_is_loaded(ws, root):
    switch.enable(root, switch.DEFAULT_MODEL)
    code = f"import sys, indexer; print(indexer.Workspace(sys.argv[1]).recall({BACKUPS!r}).text, *sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", code, root], text=True).split()
    assert "Restic" in said and not {"indexer.semantic.engine", "indexer.semantic.model", "numpy"}.intersection(said)
    assert ws.status().problems[0].startswith("Recall by meaning: no watcher. Turns are answered from words alone.")
    ws.eject()
    assert not switch.enabled_model(root)


def test_a_folder_in_the_workspace_cannot_stand_in_for_the_model(root, monkeypatch):
    (root / switch.DEFAULT_MODEL).mkdir(parents=True)
    monkeypatch.chdir(root)
    with pytest.raises(MemidxError, match="is also a folder here"):
        Model(switch.DEFAULT_MODEL, may_download=False)
