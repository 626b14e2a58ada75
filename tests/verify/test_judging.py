"""Entries that rest on something, the gate, and going stale."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from helpers import (
    FULL,
    PROJECT,
    append,
    commit,
    eventually,
    everything_under,
    git,
    hook,
    memidx,
    memidx_json,
    payload,
    read,
    tree,
    write,
)

from indexer import MemidxError, Workspace

CONFIG = "[server]\nport = 8080\n"


def evidence(ws, text="Revenue was 41M", url="https://one.example/q3", **details):
    return ws.stage("evidence", text, url=url, **details).id


def backed_claim(ws, **details):
    cited = [evidence(ws, **details), evidence(ws, "The filing shows 41M", "https://two.example/f")]
    return cited[0], ws.stage("claim", "Quarterly revenue is 41 million", cites=cited).id


def ruling(ws, name):
    found = ws.verify(name)[-1]
    return found.status, " ".join(found.reasons)


def stale(ws):
    return [entry.type for entry in ws.list_entries() if entry.stale]


def test_an_entry_is_stale_while_the_text_that_it_rests_on_differs(ws, root):
    write(root, {"api.toml": CONFIG})
    name = memidx_json(root, "add", "fact", "The API listens on 8080", "--rests-on", "api.toml:2")["id"]
    write(root, {"api.toml": f"# Moved down\n{CONFIG}".replace("\n", "\r\n")})
    assert not stale(ws)
    write(root, {"api.toml": CONFIG.replace("8080", "9090")})
    recalled = ws.recall("which port does the API listen on?")
    assert recalled.blocks[0].stale and "(fact, uncertain, STALE: api.toml:2 has changed;" in recalled.text
    assert [(p.action, p.evidence.examples) for p in ws.review().proposals] == [("stale", ["api.toml:2 has changed"])]
    assert ws.correct(name, "The API listens on 9090").rests_on == "api.toml:2" and not stale(ws)
    (root / "api.toml").unlink()
    ws.apply_review([ws.review().proposals[0].id])
    assert ws.list_entries() == []


def test_what_an_entry_can_rest_on(ws, root, tmp_path):
    write(tmp_path, {"outside.txt": "x", "workspace/.env": "PASSWORD=hunter22x\n"})
    (root / "link.txt").symlink_to(tmp_path / "outside.txt")
    for target, message in (
        ("../outside.txt", "outside"),
        ("link.txt", "outside"),
        ("memory", "no file"),
        (".env:2", "no lines"),
        (".env:1", "secret"),
    ):
        with pytest.raises(MemidxError, match=message):
            ws.add("fact", "Something", rests_on=target)
    append(root, FULL, "\n- Planted <!-- memidx id=abc rests=../outside.txt hash=0 -->\n")
    assert ws.list_entries()[0].caveat == "../outside.txt is gone"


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
    assert (len(ws.list_entries()), len(ws.staged())) == (status == "persisted", status == "needs revision")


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


def test_nothing_goes_round_the_gate(ws, root, tmp_path):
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


def test_verified_entries_survive_export_even_when_stale(ws, tmp_path, days_pass):
    backed_claim(ws, kind="price")
    ws.verify()
    days_pass(1)
    write(tmp_path, {"out.json": json.dumps(ws.export())})
    ours, theirs = (Workspace.init(tmp_path / name) for name in ("ours", "theirs"))
    ours.import_entries(tmp_path / "out.json"), theirs.import_entries(tmp_path / "out.json", imported_from="dana")
    assert ours.export() == ws.export() and stale(ours) == stale(theirs) == ["evidence", "claim"]


@pytest.mark.parametrize("kind, days", [("price", 60 / 86400), ("news", 3), ("report", 90)])
def test_life_goes_by_kind_and_reading_does_not_extend_it(ws, days_pass, kind, days):
    ws.verify(evidence(ws, kind=kind))
    days_pass(days * 0.6)
    assert not ws.get("revenue")[0].stale
    days_pass(days * 0.5)
    assert ws.recall("what was the revenue?").blocks[0].stale


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            status, etag, body = server.page
            self.send_response(304 if etag and self.headers["If-None-Match"] == etag else status)
            self.send_header("ETag", etag)
            self.send_header("Location", f"http://localhost:{server.server_port}/elsewhere")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.host = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("etag", ['"v1"', ""])
def test_staleness_spreads_from_a_url_and_recovers_with_it(ws, root, site, private_home, days_pass, monkeypatch, etag):
    monkeypatch.setenv("no_proxy", "*")
    site.page = original = (200, etag, b"41M")
    _, claim = backed_claim(ws, url=f"http://{site.host}/q3", kind="news", etag=etag, body=None if etag else b"41M")
    ws.stage("decision", "Keep the forecast", cites=[claim])
    ws.end_turn()
    commit(root)
    assert ws.revalidate() == []
    days_pass(2.9)
    assert ws.revalidate()[0].status == "skipped" and site.asked == []
    write(private_home, {".config/memidx/config.toml": f'allow_hosts = ["{site.host}"]'})
    assert ws.revalidate()[0].status == "fresh"
    days_pass(2.9)
    site.page = (200, etag and '"v2"', b"38M")
    assert not stale(ws) and ws.revalidate()[0].status == "stale" and stale(ws) == ["evidence", "claim", "decision"]
    assert [entry.confidence for entry in ws.list_entries() if entry.stale] == ["uncertain", "likely", "likely"]
    site.page = (302, "", b"")
    assert ws.revalidate()[0].status == "failed" and "/elsewhere" not in site.asked
    site.page = original
    assert ws.revalidate()[0].status == "fresh" and not stale(ws) and git(root, "status", "--porcelain") == ""
    assert ws.cache.stats().revalidations == {"failed": 1, "fresh": 2, "skipped": 1, "stale": 1}


def test_the_watcher_renews_local_evidence(ws, root, days_pass):
    write(root, {"api.toml": CONFIG})
    ws.verify(ws.stage("evidence", "The port is 8080", rests_on="api.toml", kind="news").id)
    stop = threading.Event()
    watcher = threading.Thread(target=Workspace(root).watch, args=(stop,))
    watcher.start()
    try:
        for _ in range(2):
            days_pass(4)
            assert eventually(lambda: not stale(ws))
    finally:
        stop.set()
        watcher.join()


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


def test_forgetting_evidence_purges_the_tiers_and_stales_what_cited_it(ws, private_home):
    answer = ws.cache.put("lookup", {"q": 1}, {"name": "Quillfeather"})
    ws.verify(ws.stage("summary", "Found the doctor", cites=[answer.id]).id)
    ws.cache.get("lookup", {"q": 1}, session="other")
    ws.forget(answer.id)
    assert ws.cache.get("lookup", {"q": 1}).tier == "miss" and stale(ws) == ["summary"]
    assert b"Quillfeather" not in everything_under(private_home)


def test_a_plain_recall_loads_none_of_this(ws, root):
    code = "import sys, indexer; ws = indexer.Workspace(sys.argv[1]); "
    code += "ws.recall('restic?'); ws.observe('At 02:30.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, root], text=True).split()
    assert not {"indexer.verify", "indexer.cache", "indexer.entries", "sqlite3", "jsonschema"}.intersection(loaded)


def test_the_example_runs():
    played = subprocess.check_output([sys.executable, PROJECT / "docs/two_agents.py"], text=True)
    assert (
        played.count("from: tool") == played.count("from: l2") == 1 and "(claim, likely, STALE: it rests on" in played
    )


def test_a_twin_line_elsewhere_hides_no_change_and_a_correction_follows_a_move(ws, root):
    write(root, {"api.toml": f"{CONFIG}[admin]\nport = 8080\n"})
    name = ws.add("fact", "The API listens on 8080", rests_on="api.toml:2").id
    write(root, {"api.toml": f"# Moved\n{CONFIG}[admin]\nport = 8080\n"})
    assert not stale(ws)
    write(root, {"api.toml": "# Moved\n[server]\nport = 9090\n[admin]\nport = 8080\n"})
    assert stale(ws) and ws.correct(name, "The API listens on 9090").rests_on == "api.toml:3"


def test_a_page_is_compared_by_whole_words(ws, site, private_home, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    write(private_home, {".config/memidx/config.toml": f'allow_hosts = ["{site.host}"]'})
    name = ws.verify(evidence(ws, "超时是 30", f"http://{site.host}/"))[0].id
    statuses = []
    for seconds in (300, 30, 300):
        site.page = (200, "", f"<p>超时是<b>{seconds}</b></p>".encode())
        statuses += [found.status for found in ws.revalidate(name)]
    assert statuses == ["skipped", "fresh", "stale"]


def test_staged_data_is_masked_before_it_is_kept(ws, root):
    ws.verify(evidence(ws, data={"cookie": "sid=zebra78"}, inputs={"token": "okapi"}))
    assert len(ws.list_entries()) == 1 and "zebra" not in read(root, FULL) and "okapi" not in read(root, FULL)
