"""Two agent processes share a slow tool's results. Then a source changes, and the claim that rests on it goes stale.

It runs in a scratch folder, and touches nothing else.
"""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

from indexer import Workspace


def agent(folder, name):
    workspace = Workspace(folder, agent=name)

    @workspace.cache.tool("probe", kind="news", session=name)
    def probe(service):
        time.sleep(1)
        return {"service": service, "port": 8080}

    answer = probe("api")
    print(f"{name} got port {answer.value['port']} from: {answer.tier}", flush=True)
    return answer.id


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("STATE", "CACHE", "CONFIG")})
        os.environ.pop("MEMIDX_REDIS_URL", None)
        workspace = Workspace.init(Path(scratch, "shop"))
        config = workspace.path / "api.toml"
        config.write_text("[server]\nport = 8080\n")

        print("Both agents ask at once, and the tool runs once.", flush=True)
        with multiprocessing.get_context("spawn").Pool(2) as pool:
            probed, _ = pool.starmap(agent, [(workspace.path, "scout"), (workspace.path, "writer")], chunksize=1)

        read = workspace.stage("evidence", "api.toml sets the port to 8080", rests_on="api.toml:2", session="scout")
        claim = workspace.stage("claim", "The API listens on port 8080", cites=[probed, read.id], session="scout")
        workspace.stage("decision", "Point the proxy at the API", cites=[claim.id], session="scout")
        for ruling in workspace.end_turn(session="scout"):
            print(f"{ruling.type}: {ruling.status}")

        print("\nThe config changes.")
        config.write_text("[server]\nport = 9090\n")
        print(workspace.recall("which port does the API listen on?").text)


if __name__ == "__main__":
    main()
