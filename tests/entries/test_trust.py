import pytest
from helpers import FULL, append, read
from helpers.entries import decide_trust, on_branch, origins

from indexer import MemidxError


@pytest.mark.parametrize("accept", [True, False])
def test_a_contradicting_import_is_kept_marked_and_decided_in_the_review(ws, root, accept):
    own, near = ws.add("fact", "The API listens on port 8080"), ws.add("fact", "The API port is behind nginx")
    told = ws.add("fact", "The API listens on port 9090", imported_from="dana")
    assert (told.status, told.contradicts, told.relates) == ("untrusted", [own.id], [near.id])
    assert f"- [untrusted: contradicts {own.id}] The API listens on port 9090 <!--" in read(root, FULL)
    assert "9090" not in repr([ws.search("API port"), ws.get("API"), ws.recall("which port does the API use?")])
    assert ws.add("fact", told.content, imported_from="dana").id == told.id
    with pytest.raises(MemidxError, match="untrusted"):
        ws.supersede(own.id, told.id)
    decide_trust(ws, "9090", accept)
    assert list(origins(ws)) == ([near.content, told.content] if accept else [own.content, near.content])
    assert "untrusted" not in read(root, FULL) and not ws.review().proposals


def test_self_memory_checks_imports_again_whenever_it_changes(ws):
    told = ws.add("fact", "团队使用 Jest", imported_from="小林")
    own = ws.add("fact", "团队使用 Vitest")
    assert list(origins(ws)) == [own.content]
    ws.forget(own.id)
    assert origins(ws) == {told.content: "imported"}
    assert ws.add("fact", told.content).id != told.id
    assert ws.add("fact", "Snapshots are kept for 7 days", imported_from="dana").contradicts == [
        ws.show("Backups")[0].id
    ]


def test_claims_make_the_check_exact_and_dates_make_a_change(ws):
    ws.add("fact", "We met Ada by the river", claim=("first meeting", "place", "river"))
    assert ws.add("fact", "It began up north", imported_from="x", claim=("First meeting", "place", "Oslo")).contradicts
    assert not ws.add(
        "fact", "We met Ada by the sea", imported_from="x", claim=("second meeting", "place", "sea")
    ).contradicts
    ws.add("fact", "Ada lives in Rome", happened="2026-01-05")
    assert not ws.add("fact", "Ada lives in Oslo", imported_from="x", happened="2019-01-01").contradicts
    assert ws.add("fact", "Ada lives in Bern", imported_from="x", happened="2026-01-05").contradicts


def test_trusting_one_import_does_not_free_its_rival(ws):
    ws.add("fact", "The API listens on port 8080")
    chosen, _ = (ws.add("fact", f"The API listens on port {port}", imported_from="dana") for port in (9090, 6666))
    decide_trust(ws, "9090", True)
    assert list(origins(ws)) == [chosen.content] and "Untrusted imports: 1." in ws.status().problems[0]


def test_an_import_is_checked_against_what_an_editor_or_another_branch_brings(ws, root):
    ws.add("fact", "The pond holds 10 ducks", imported_from="dana")
    ws.sync()
    append(root, FULL, "\n## Pond\n\n- The pond holds 12 ducks\n")
    ws.sync()
    assert "[untrusted" in read(root, FULL) and not origins(ws)
    ws.fork("A", reason="A helper")
    on_branch(ws, "A").add("fact", "The pond holds 14 ducks")
    ws.forget(ws.show("Pond")[0].id)
    assert list(origins(ws)) == ["The pond holds 10 ducks"] and list(origins(on_branch(ws, "A"))) == [
        "The pond holds 14 ducks"
    ]
