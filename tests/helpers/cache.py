"""The shared tier's two backends, and an agent with a tool whose results are given."""

import socket
import subprocess

from helpers import eventually
from indexer import Workspace
from indexer.config.folders import cache_folder


class Redis:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port, self.folder = probe.getsockname()[1], folder

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.folder, "--save", ""]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        assert eventually(self.listens)

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()

    def contents(self):
        import redis

        with redis.Redis("127.0.0.1", self.port) as client:
            return b"".join(key + client.get(key) for key in client.scan_iter())


class Sqlite:
    def __init__(self, root):
        self.path = cache_folder(root) / "results.db"

    def stop(self):
        self.path.unlink()
        self.path.mkdir()

    def start(self):
        self.path.rmdir()

    def contents(self):
        return self.path.read_bytes()


def agent_with_tool(root, results, namespace=None, **options):
    """A fresh process, as far as the tiers can tell. Its tool gives these results in turn, and raises the errors."""
    workspace, results = Workspace(root, namespace=namespace), iter(results)

    def quote(symbol="ACME", request_id=None, fields=None):
        if isinstance(result := next(results), Exception):
            raise result
        return result

    workspace.cache.register("quote", quote, **{"backoff": 0.001, "ignore": "request_id", **options})
    return workspace


def tier(workspace, session="default", **arguments):
    return workspace.cache.call("quote", arguments, session=session).tier
