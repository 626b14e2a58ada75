"""Recall by meaning with the real model and embedded Qdrant. `make test-semantic` runs these."""

import os
import socket
import subprocess
from pathlib import Path

import pytest
from helpers import FULL, MEMIDX, append, edit, eventually, hook, memidx_process, payload, write

from indexer import MemidxError, Workspace
from indexer.semantic import engine, model, service, switch, vectors

# Read before the tests swap the home folder, so that the model is downloaded once.
MODELS = os.environ.get("HF_HOME") or str(Path(__file__).resolve().parents[2] / ".models")
os.environ["HF_HOME"] = MODELS
IN_CHINESE, IN_ENGLISH = "资料每天什么时候备份？", "When do we order tea from the plantation?"


@pytest.fixture(scope="session")
def loaded():
    return model.Model(switch.DEFAULT_MODEL, may_download=True)


@pytest.fixture
def embedded(loaded, monkeypatch):
    """The texts that the model has been given. It is the real one, loaded once."""
    texts, embed = [], loaded.embed
    monkeypatch.setattr(model, "Model", lambda name, may_download: loaded)
    monkeypatch.setattr(loaded, "embed", lambda given: [texts.extend(given), embed(given)][1])
    monkeypatch.setattr(service, "_LATE_AFTER", 30)
    return texts


def first(ws, message):
    return next((block.topic for block in ws.recall(message, os.urandom(4).hex()).blocks), None)


def test_questions_cross_languages_both_ways_and_small_talk_stays_silent(ws, embedded):
    assert first(ws, IN_CHINESE) is first(ws, IN_ENGLISH) is None
    assert ws.enable_semantic().embedded == 6
    assert (first(ws, IN_CHINESE), first(ws, IN_ENGLISH), ws.search(IN_CHINESE)[0].topic) == (
        "Backups",
        "茶葉進貨",
        "Backups",
    )
    assert first(ws, "谢谢，再见") is first(ws, "Who won the football match in 1966?") is None
    ws.disable_semantic()
    assert first(ws, IN_CHINESE) is None and not switch.vectors_folder(ws.path).exists()


def test_the_end_of_a_long_block_is_found(ws, root, embedded, loaded):
    filler = "".join(f"Shelf {n} holds spare parts. " for n in range(38))
    append(root, FULL, f"\n## Storeroom\n\n{filler}My grandmother's wedding ring is hidden in the piano.\n")
    ws.enable_semantic()
    assert first(ws, "奶奶的结婚戒指藏在哪里？") == "Storeroom"
    assert all(loaded._tokens(piece) <= 126 for piece in loaded.pieces("很长的标题" * 40, "没有标点" * 500))


def test_only_changed_blocks_are_embedded_and_an_interrupted_run_resumes(ws, root, embedded, loaded):
    texts = {f"{n:012x}": ("Topic", f"Crate number {n}") for n in range(20)}

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        engine.Engine(root, "m", loaded).update(texts, 0, interrupt)
    assert engine.Engine(root, "m", loaded).update(texts, 0, lambda *_: None) == 12
    changed = {**texts, "f" * 12: ("Topic", "A new one")}
    del changed["0" * 12]
    assert engine.Engine(root, "m", loaded).update(changed, 0, lambda *_: None) == 1
    assert engine.Engine(root, "another model", loaded).update(changed, 0, lambda *_: None) == 20
    with vectors.opened(root, "m", 0) as store:
        assert store.fetch(texts).keys() == texts.keys() - {"0" * 12}


def test_what_is_edited_retired_private_or_another_branchs_is_not_found(ws, root, embedded):
    write(root, {"memory/cat.md": "# Cat\n\nThe cat sees the vet every spring.\n"})
    ws.fork("A", reason="A helper")
    Workspace(root, branch="A").add("fact", "My passport is in the desk drawer")
    name = ws.add("fact", "The car is insured until March").id
    ws.enable_semantic()
    assert first(ws, "猫什么时候看兽医？") == "Cat" and "insured" in ws.recall("汽车保险什么时候到期？").text
    write(root, {"memory/cat.md": "---\nprivate: true\n---\nThe cat sees the vet every spring.\n"})
    ws.forget(name)
    edit(root, FULL, "Restic copies the database to the NAS at 02:30.", "Nothing.")
    found = repr(
        [
            ws.search(question)
            for question in ("猫什么时候看兽医？", "汽车保险什么时候到期？", "我的护照在哪里？", IN_CHINESE)
        ]
    )
    assert not any(word in found for word in ("vet", "insured", "passport", "Restic"))


def test_a_held_store_or_a_late_model_blocks_nothing(ws, root, embedded, monkeypatch):
    ws.enable_semantic()
    with vectors.opened(root, switch.DEFAULT_MODEL, 30):
        ws.add("fact", "The van takes diesel")
        assert first(ws, IN_CHINESE) == "Backups" and "diesel" in memidx_process(root, "search", "diesel").stdout
    assert eventually(lambda: "diesel" in ws.recall("货车加什么油？").text)
    monkeypatch.setattr(service, "_LATE_AFTER", 0)
    assert first(ws, "when does restic run?") == "Backups" and ws.status().semantic.late == 1


def test_a_server_that_is_down_is_named(ws, embedded, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("MEMIDX_QDRANT_URL", f"http://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(MemidxError, match="MEMIDX_QDRANT_URL"):
            ws.enable_semantic()
    assert first(ws, "when does restic run?") == "Backups"


def test_the_watcher_holds_the_model_for_hooks_and_commands(ws, root, loaded):
    assert "6 of 6 blocks" in memidx_process(root, "semantic", "enable").stdout
    assert ws.semantic_status().state == "no watcher"
    watcher = subprocess.Popen([*MEMIDX, "-w", root, "watch"], stdout=subprocess.DEVNULL)
    try:
        assert (
            eventually(lambda: ws.semantic_status().state == "loading")
            and first(ws, "when does restic run?") == "Backups"
        )
        assert eventually(lambda: ws.semantic_status().embedded == 6, 180)
        asked = payload("codex", "UserPromptSubmit", root, prompt=IN_CHINESE)
        assert eventually(lambda: "Restic" in hook("codex", stdin=asked))
        append(root, FULL, "\n## Van\n\nThe van takes diesel.\n")
        assert eventually(lambda: "diesel" in memidx_process(root, "search", "货车加什么油").stdout, 60)
    finally:
        watcher.terminate()
        watcher.wait()


def test_only_enable_downloads(ws, root, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    switch.enable(root, switch.DEFAULT_MODEL)
    watcher = subprocess.Popen([*MEMIDX, "-w", root, "watch"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        assert eventually(lambda: ws.semantic_status().state == "failed", 180)
        assert "memidx semantic enable" in ws.status().problems[0] and not list(tmp_path.glob("empty/**/*.safetensors"))
    finally:
        watcher.terminate()
        watcher.wait()
