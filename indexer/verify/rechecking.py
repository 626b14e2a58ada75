"""Re-checks evidence at its source. The outcome is kept in the state folder, so no tracked file changes."""

import html
import json
import re
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from indexer import clock
from indexer.config.folders import config_file
from indexer.config.settings import allowed_hosts
from indexer.entries.anchors import change_in
from indexer.entries.reader import EntryReader
from indexer.entries.uses import Recheck, Uses
from indexer.errors import MemidxError
from indexer.notes.layout import Layout
from indexer.notes.record import Record
from indexer.text.encoding import decode
from indexer.verify import sanity, sources
from indexer.verify.artifacts import digest, etag_as_kept

FRESH, STALE, FAILED, SKIPPED = "fresh", "stale", "failed", "skipped"
_NEARLY_DUE = 0.2  # Of its time to live.
_TIMEOUT = 10
_LARGEST_PAGE = 16 << 20

Rerun = Callable[[str, dict[str, Any]], Any]  # Calls a registered tool. Raises KeyError for another.


@dataclass(frozen=True)
class Rechecked:
    id: str
    status: str
    detail: str = ""


class Finding(NamedTuple):
    status: str
    detail: str = ""


def _lifetime(record: Record) -> float:
    try:
        return min(max(0, float(record.get("ttl"))), 1e10)
    except ValueError:
        return 0


def due_at(reader: EntryReader, record: Record) -> float | None:
    """None for what has no source to go back to, or no reason to."""
    if not any(map(record.get, ("rests", "url", "tool"))):
        return None
    expires = reader.freshness.expires(record)
    if reader.freshness.own(record):
        return 0
    return None if expires is None else expires - _NEARLY_DUE * _lifetime(record)


def recheck_file(layout: Layout, record: Record) -> Finding:
    change = change_in(layout, record)
    return Finding(STALE, change) if change else Finding(FRESH)


def recheck(layout: Layout, uses: Uses, record: Record, rerun: Rerun, was_rechecked: bool = False) -> Finding:
    if record.get("rests"):
        return recheck_file(layout, record)
    if sources.is_blocked(sources.names_of(record), layout.settings.blocked_sources):
        return Finding(SKIPPED, "its source is blocked")
    if record.get("url"):
        return _at_url(record, was_rechecked)
    if not record.get("tool"):
        return Finding(SKIPPED, "it has no source of its own; re-check what it cites")
    if not uses.was_called(record):
        return Finding(SKIPPED, "its tool call was not made on this machine; make it and verify the result")
    try:
        value = rerun(record.get("tool"), json.loads(record.get("args")))
    except (KeyError, ValueError):
        return Finding(SKIPPED, "only a program that registers its tool can re-check it, and only with its arguments")
    except MemidxError as error:
        return Finding(FAILED, str(error))
    return Finding(FRESH) if digest(value) == record.get("out") else Finding(STALE, "its tool now gives another result")


def note(uses: Uses, record: Record, found: Finding) -> None:
    """A file is compared on every reading, so only other sources need their failure kept."""
    if found.status == FRESH:
        uses.recheck(record.id, Recheck(clock.now() + _lifetime(record)))
    elif found.status == STALE and not record.get("rests"):
        uses.recheck(record.id, Recheck(failure=found.detail))


def _is_allowed(url: str) -> bool:
    try:
        parts = urlsplit(url)
        names = {parts.netloc.lower(), *[parts.hostname or ""] * (parts.port is None)}
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and parts.username is None and not names.isdisjoint(allowed_hosts())


class _WithinAllowedHosts(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: Any, file: Any, code: int, message: str, headers: Any, url: str) -> Any:
        return super().redirect_request(request, file, code, message, headers, url) if _is_allowed(url) else None


def _spelled_out(text: str) -> str:
    """Whole words only, so that 30 is not found in 300."""
    return " ".join(["", *re.findall(r"[a-z]+|[0-9]+(?:[.,][0-9]+)*|[^\W_]", text.casefold()), ""])


def _at_url(record: Record, was_rechecked: bool) -> Finding:
    url, etag = record.get("url"), record.get("etag")
    if not _is_allowed(url):
        return Finding(SKIPPED, f"its host is not under allow_hosts in {config_file()}")
    headers = {"User-Agent": "memidx", **({"If-None-Match": etag} if etag and etag[0] != "#" else {})}
    try:
        opener = urllib.request.build_opener(_WithinAllowedHosts)
        with opener.open(urllib.request.Request(url, headers=headers), timeout=_TIMEOUT) as response:
            body, etag_now = response.read(_LARGEST_PAGE), etag_as_kept(response.headers.get("ETag", ""))
    except urllib.error.HTTPError as error:
        error.close()
        if error.code == 304:
            return Finding(FRESH)
        return Finding(STALE, "its page is gone") if error.code in (404, 410) else Finding(FAILED, f"HTTP {error.code}")
    except (OSError, ValueError, HTTPException) as error:
        return Finding(FAILED, f"its host could not be reached ({type(error).__name__})")
    if (etag and etag == etag_now) or digest(body) == record.get("hash"):
        return Finding(FRESH)
    text = decode(body).text
    if sanity.is_error_page(text):
        return Finding(FAILED, "its host sent an error page")
    if record.get("hash") or (etag and etag_now):
        return Finding(STALE, "its page has changed")
    if _spelled_out(record.content) in _spelled_out(html.unescape(re.sub(r"<[^<>]{1,2000}>", " ", text))):
        return Finding(FRESH)
    if was_rechecked:
        return Finding(STALE, "its page no longer holds its words")
    return Finding(SKIPPED, "it has no ETag or hash to compare, and the page does not hold its words")
