"""The Qdrant client against a local stand-in that misbehaves as proxies and servers do."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy
import pytest

from indexer import MemidxError
from indexer.semantic import vectors


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.server.sizes.append(len(self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        result = {"exists": True} if self.command == "GET" else {"operation_id": 1, "status": "completed"}
        body = self.server.body or json.dumps({"result": result}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = answer


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.sizes, server.body = [], b""
        monkeypatch.setenv("MEMIDX_QDRANT_URL", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_no_request_is_over_the_servers_limit(server, root):
    rows = numpy.random.default_rng(0).random((2, 384), "float32")
    with vectors.opened(root, "model", 1) as store:
        store.save({f"{number:012x}": rows for number in range(2500)})
    assert max(server.sizes) < 32 << 20 < sum(server.sizes)


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b'{"result": null}'])
def test_an_odd_answer_is_a_clear_error(server, root, body):
    server.body = body
    with pytest.raises(MemidxError, match="MEMIDX_QDRANT_URL"), vectors.opened(root, "model", 1):
        pass


def test_a_wrong_scheme_is_a_clear_error(root, monkeypatch):
    monkeypatch.setenv("MEMIDX_QDRANT_URL", "ftp://127.0.0.1")
    with pytest.raises(MemidxError, match="MEMIDX_QDRANT_URL"), vectors.opened(root, "model", 1):
        pass
