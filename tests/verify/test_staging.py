import pytest
from helpers import FULL, append, eventually, hook, memidx, payload, read, tree
from helpers.evidence import backed_claim, evidence

from indexer import MemidxError, Workspace


def test_short_term_memory_lasts_between_commands_and_is_scoped_and_bounded(ws, root, days_pass):
    append(root, "memidx.toml", "short_term_items = 3\n")
    before = tree(root)
    memidx(root, "stage", "evidence", "Quokkas smile", "--origin", "zoo")
    assert (
        [one.content for one in ws.staged()] == ["Quokkas smile"] and tree(root) == before and not ws.search("quokkas")
    )
    assert ws.staged(session="b") == ws.staged(turn="2") == Workspace(root, namespace="x").staged() == []
    for number in range(3):
        evidence(ws, f"Later {number}")
    assert len(ws.staged()) == 3 and "Quokkas" not in repr(ws.staged())
    days_pass(31 / 1440)
    assert ws.staged() == []


def test_the_end_of_a_turn_keeps_what_a_conclusion_cites_and_its_provenance(ws, root):
    first, claim = backed_claim(
        ws, tool="browser", run="r1", trace="t1", node="n2", inputs={"q": "revenue"}, data={"m": 41}
    )
    evidence(ws, "Nobody cites this")
    ws.stage("summary", "The quarter was good", cites=[claim[:5]])
    ws.observe("It was a good quarter.")
    assert (
        sorted(entry.type for entry in ws.list_entries()) == ["claim", "evidence", "evidence", "summary"]
        and not ws.staged()
    )
    provenance = next(entry for entry in ws.list_entries() if entry.id == first).provenance
    assert provenance.keys() == {"tool", "run", "trace", "node", "input_hash", "output_hash", "fetched"}
    before = read(root, FULL)
    backed_claim(ws, tool="browser", run="r2", inputs={"q": "revenue"}, data={"m": 41})
    assert all(found.duplicate for found in ws.verify()) and read(root, FULL) == before and ws.check_timeline() == []


def test_a_hosts_reply_ends_the_turn(ws, root):
    ws.stage("summary", "The quarter was good", cites=[evidence(ws)])
    hook("codex", stdin=payload("codex", "Stop", root))
    assert eventually(lambda: len(ws.list_entries()) == 2 and not ws.staged())


def test_namespaces_do_not_see_each_other(ws, root, monkeypatch):
    red, blue = (Workspace(root, namespace=name) for name in ("red", "blue"))
    name = red.verify(evidence(red, "Quokkas smile"))[0].id
    red.add("fact", "Quokkas hop"), ws.verify(evidence(ws, "Wombats dig"))
    assert (
        len(red.search("quokkas")) == 2
        and red.search("restic")
        and not red.search("wombats")
        and "Quokkas" not in read(root)
    )
    for other in (ws, blue):
        assert "uokka" not in repr(
            [other.search("quokkas"), other.get("quokkas"), other.recall("do quokkas smile?"), other.timeline_mermaid()]
        )
        with pytest.raises(MemidxError, match="namespace"):
            other.stage("summary", "Borrowed", cites=[name])
    monkeypatch.setenv("MEMIDX_NAMESPACE", "red")
    assert "Quokkas smile" in hook(
        "codex", stdin=payload("codex", "UserPromptSubmit", root, prompt="do quokkas smile?")
    )


def test_staged_data_is_masked_before_it_is_kept(ws, root):
    ws.verify(evidence(ws, data={"cookie": "sid=zebra78"}, inputs={"token": "okapi"}))
    assert len(ws.list_entries()) == 1 and "zebra" not in read(root, FULL) and "okapi" not in read(root, FULL)
