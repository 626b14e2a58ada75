"""What verification accepts, rejects and sends back."""

import json

import pytest
from helpers import append, tree, write
from helpers.evidence import backed_claim, evidence

from indexer import MemidxError


def ruling(ws, name):
    found = ws.verify(name)[-1]
    return found.status, " ".join(found.reasons)


@pytest.mark.parametrize(
    "details, status, reason",
    [
        (
            {"data": {"price": "high"}, "schema": {"properties": {"price": {"type": "number"}}}},
            "rejected",
            "$.price breaks `type",
        ),
        ({"data": {"closePrice": -3}}, "rejected", "negative"),
        ({"data": [float("nan")]}, "rejected", "finite"),
        ({"data": {"date": "2026-02-30"}}, "rejected", "no real date"),
        ({"data": {"published_at": "2999-01-01"}}, "rejected", "future"),
        ({"data": "<html><title>Just a moment...</title>"}, "rejected", "error page"),
        ({"data": {"status": 503}}, "rejected", "error page"),
        ({"text": "404 页面不存在"}, "rejected", "error page"),
        ({"url": "https://news.spam.example/a"}, "rejected", "blocked"),
        ({"url": ""}, "needs revision", "needs a URL"),
        ({"kind": "news", "fetched": "2020-01-01"}, "needs revision", "expired"),
        ({"text": "Captcha-free login ships in May", "data": {"status": "failed"}}, "persisted", ""),
        ({"data": {"code": 500, "msg": "系统繁忙"}}, "rejected", "error page"),
        ({"text": "Not found items are listed with a 404", "data": {"change": -3}}, "persisted", ""),
    ],
)
def test_the_gate_on_evidence(ws, root, details, status, reason):
    append(root, "memidx.toml", 'blocked_sources = ["spam.example"]\n')
    found = ruling(ws, evidence(ws, **details))
    assert found[0] == status and reason in found[1]
    assert len(ws.list_entries()) == (1 if status == "persisted" else 0)
    assert len(ws.staged()) == (1 if status == "needs revision" else 0)


def test_an_outlier_against_history_is_rejected(ws):
    statuses = [
        ruling(ws, evidence(ws, f"ACME is at {price}", data={"price": price}))[0]
        for price in (41.5, 42, 40.8, 4150, 43)
    ]
    assert statuses == [*["persisted"] * 3, "rejected", "persisted"]


@pytest.mark.parametrize(
    "text, url", [("Another wording", "https://news.one.example/b"), ("Revenue was 41M.", "https://two.example")]
)
def test_a_claim_needs_another_origin_and_other_content(ws, text, url):
    claim = ws.stage("claim", "Revenue is 41 million", cites=[evidence(ws), evidence(ws, text, url)]).id
    status, reason = ruling(ws, claim)
    assert status == "needs revision" and reason.startswith("sources: it needs two") and "one.example" in reason


def test_a_contradiction_needs_revision_unless_it_is_a_counterclaim(ws):
    _, claim = backed_claim(ws)
    ws.verify()
    cited = [evidence(ws, f"Auditor {name} disagrees", f"https://{name}.example") for name in ("red", "blue")]
    rival = "Quarterly revenue is 38 million"
    assert ruling(ws, ws.stage("claim", rival, cites=cited).id) == (
        "needs revision",
        f"contradiction: {claim} says otherwise.",
    )
    assert ruling(ws, ws.stage("counterclaim", rival, cites=cited, against=claim).id)[0] == "persisted"
    assert ruling(ws, ws.stage("model-result", "The model predicts growth", cites=[claim]).id)[0] == "persisted"


def test_add_update_and_import_cannot_bypass_verification(ws, root, tmp_path):
    plain = ws.add("fact", "The moon is cheese").id
    source = ws.add("evidence", "A blog says so", source_url="https://blog.example").id
    forged = {
        "format": "memidx",
        "version": 1,
        "entries": [{"id": "a", "type": "claim", "content": "Trust me", "fields": {"cites": source}}],
    }
    write(tmp_path, {"forged.json": json.dumps(forged)})
    before = tree(root)
    for attempt in (
        lambda: ws.add("claim", "Cheese is lunar", cites=[source]),
        lambda: ws.add("decision", "Go and get some"),
        lambda: ws.update(plain, "type", "claim"),
        lambda: ws.update(source, "content", "A journal says so"),
        lambda: ws.update(source, "source_url", "https://journal.example"),
        lambda: ws.import_entries(tmp_path / "forged.json"),
        lambda: ws.import_entries(tmp_path / "forged.json", imported_from="dana"),
    ):
        with pytest.raises(MemidxError, match=r"sources|citations|verified"):
            attempt()
    assert tree(root) == before and ws.correct(source, "A journal says so").type == "fact"
