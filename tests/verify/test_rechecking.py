import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from helpers import commit, git, write
from helpers.evidence import backed_claim, evidence, stale_types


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
    assert (
        not stale_types(ws)
        and ws.revalidate()[0].status == "stale"
        and stale_types(ws) == ["evidence", "claim", "decision"]
    )
    assert [entry.confidence for entry in ws.list_entries() if entry.stale] == ["uncertain", "likely", "likely"]
    site.page = (302, "", b"")
    assert ws.revalidate()[0].status == "failed" and "/elsewhere" not in site.asked
    site.page = original
    assert ws.revalidate()[0].status == "fresh" and not stale_types(ws) and git(root, "status", "--porcelain") == ""
    assert ws.cache.stats().revalidations == {"failed": 1, "fresh": 2, "skipped": 1, "stale": 1}


def test_a_page_is_compared_by_whole_words(ws, site, private_home, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    write(private_home, {".config/memidx/config.toml": f'allow_hosts = ["{site.host}"]'})
    name = ws.verify(evidence(ws, "超时是 30", f"http://{site.host}/"))[0].id
    statuses = []
    for seconds in (300, 30, 300):
        site.page = (200, "", f"<p>超时是<b>{seconds}</b></p>".encode())
        statuses += [found.status for found in ws.revalidate(name)]
    assert statuses == ["skipped", "fresh", "stale"]
