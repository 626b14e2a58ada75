"""Where evidence comes from, and whether two pieces of it are independent."""

from collections.abc import Iterable
from functools import cache
from itertools import combinations
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from indexer.entries.admission import gist
from indexer.entries.anchors import span
from indexer.notes.record import Record

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


def host_of(url: str) -> str:
    """The host that a URL names, with or without a scheme. Empty if it names none."""
    try:
        return (urlsplit(url if "//" in url else f"//{url}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def site_of(host: str) -> str:
    """The domain that one publisher holds: example.co.uk for news.example.co.uk, but all of dana.github.io."""
    is_address = ":" in host or host.rpartition(".")[2].isdigit()
    if is_address or host.count(".") < 2:  # There is no subdomain to drop, so the list need not be read.
        return host
    return _public_suffixes(with_punycode="xn--" in host).privatesuffix(host) or host


@cache
def _public_suffixes(with_punycode: bool) -> "PublicSuffixList":
    """The list that comes with the package. Spelling it in Punycode as well triples the time to read it."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_encoded_idn=with_punycode)


def names_of(record: Record) -> list[str]:
    """The names of a record's source: its site, file, stated origin, tool and host. The first identifies it."""
    host = host_of(record.source_url)
    path = span(record.rests_on)[0] if record.rests_on else ""
    names = (site_of(host), path, record.origin, record.tool, host)
    return [name.casefold() for name in names if name]


def is_blocked(names: Iterable[str], blocked: Iterable[str]) -> bool:
    """Whether one of a source's names is blocked, or is a subdomain of one that is."""
    wanted = [entry.casefold() for entry in blocked]
    return any(name.casefold() == entry or name.casefold().endswith(f".{entry}") for name in names for entry in wanted)


def are_independent(evidence: list[Record]) -> bool:
    """Whether two of the records differ in both source and content. One story on two sites is one source."""
    with_source = [record for record in evidence if names_of(record)]
    return any(
        not _is_copy(one, other) and names_of(one)[0] != names_of(other)[0]
        for one, other in combinations(with_source, 2)
    )


def _is_copy(one: Record, other: Record) -> bool:
    if gist(one.content) == gist(other.content):
        return True
    fields = (Record.output_hash, Record.source_hash, Record.origin)
    return any(one.text(field) and one.text(field) == other.text(field) for field in fields)
