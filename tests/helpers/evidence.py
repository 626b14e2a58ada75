"""Short ways to stage evidence and claims."""

CONFIG = "[server]\nport = 8080\n"


def evidence(ws, text="Revenue was 41M", url="https://one.example/q3", **details):
    return ws.stage("evidence", text, url=url, **details).id


def backed_claim(ws, **details):
    cited = [evidence(ws, **details), evidence(ws, "The filing shows 41M", "https://two.example/f")]
    return cited[0], ws.stage("claim", "Quarterly revenue is 41 million", cites=cited).id


def stale_types(ws):
    return [entry.type for entry in ws.list_entries() if entry.stale]
