"""Where evidence comes from, and whether two pieces of it are independent."""

from collections.abc import Iterable
from itertools import combinations
from urllib.parse import urlsplit

from indexer.entries.anchors import span
from indexer.entries.gate import gist
from indexer.notes.record import Record

_SECOND_LEVELS = frozenset("ac co com edu go gov ne net or org".split())


def host_of(url: str) -> str:
    try:
        return (urlsplit(url if "//" in url else f"//{url}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def site_of(host: str) -> str:
    """news.example.co.uk and www.example.co.uk are one publisher."""
    labels = host.split(".")
    if ":" in host or labels[-1].isdigit():
        return host
    has_second_level = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3 if has_second_level else -2 :])


def names_of(record: Record) -> list[str]:
    """All that its source goes by. The first is its origin."""
    host, path = host_of(record.get("url")), record.get("rests") and span(record.get("rests"))[0]
    return [
        name.casefold()
        for name in (host and site_of(host), path, record.get("origin"), record.get("tool"), host)
        if name
    ]


def is_blocked(names: Iterable[str], blocked: Iterable[str]) -> bool:
    wanted = [entry.casefold() for entry in blocked]
    return any(name.casefold() == entry or name.casefold().endswith(f".{entry}") for name in names for entry in wanted)


def are_independent(evidence: list[Record]) -> bool:
    """Whether some two have another origin and other content. One story on two sites is one source."""

    def differ(a: Record, b: Record) -> bool:
        is_copy = gist(a.content) == gist(b.content) or any(
            a.get(name) and a.get(name) == b.get(name) for name in ("out", "hash", "origin")
        )
        return not is_copy and names_of(a)[0] != names_of(b)[0]

    return any(differ(a, b) for a, b in combinations([record for record in evidence if names_of(record)], 2))
