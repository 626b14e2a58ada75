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
from indexer.verify.artifacts import etag_as_kept
from indexer.verify.json_values import digest

FRESH, STALE, FAILED, SKIPPED = "fresh", "stale", "failed", "skipped"
_NEARLY_DUE = 0.2  # Of its time to live.
_TIMEOUT = 10
_LARGEST_PAGE = 16 << 20

Rerun = Callable[[str, dict[str, Any]], Any]  # Calls a registered tool. Raises KeyError for another.


@dataclass(frozen=True)
class Rechecked:
    """An entry's id and its `SourceCheck`, as callers are shown them."""

    id: str
    status: str
    detail: str = ""


class SourceCheck(NamedTuple):
    """What going back to a source has shown."""

    status: str
    detail: str = ""


def _lifetime(record: Record) -> float:
    try:
        return min(max(0, float(record.ttl)), 1e10)
    except ValueError:
        return 0


def due_at(reader: EntryReader, record: Record) -> float | None:
    """When an entry is next to be re-checked. None if it has no source to go back to, or no reason to."""
    if not (record.rests_on or record.source_url or record.tool):
        return None
    expires = reader.freshness.expires(record)
    if reader.freshness.own_caveat(record):
        return 0
    return None if expires is None else expires - _NEARLY_DUE * _lifetime(record)


def recheck_file(layout: Layout, record: Record) -> SourceCheck:
    change = change_in(layout, record)
    return SourceCheck(STALE, change) if change else SourceCheck(FRESH)


def recheck(layout: Layout, uses: Uses, record: Record, rerun: Rerun, was_rechecked: bool = False) -> SourceCheck:
    """Go back to an entry's file, page or tool. `was_rechecked` says whether that has been done before."""
    if record.rests_on:
        return recheck_file(layout, record)
    if sources.is_blocked(sources.names_of(record), layout.settings.blocked_sources):
        return SourceCheck(SKIPPED, "its source is blocked")
    if record.source_url:
        return _at_url(record, was_rechecked)
    if not record.tool:
        return SourceCheck(SKIPPED, "it has no source of its own; re-check what it cites")
    if not uses.was_called(record):
        return SourceCheck(SKIPPED, "its tool call was not made on this machine; make it and verify the result")
    try:
        value = rerun(record.tool, json.loads(record.arguments_json))
    except (KeyError, ValueError):
        return SourceCheck(
            SKIPPED, "only a program that registers its tool can re-check it, and only with its arguments"
        )
    except MemidxError as error:
        return SourceCheck(FAILED, str(error))
    if digest(value) != record.output_hash:
        return SourceCheck(STALE, "its tool now gives another result")
    return SourceCheck(FRESH)


def note(uses: Uses, record: Record, check: SourceCheck) -> None:
    """Keep what a re-check has shown. A file is compared on every reading, so its failure need not be kept."""
    if check.status == FRESH:
        uses.note_recheck(record.id, Recheck(clock.now() + _lifetime(record)))
    elif check.status == STALE and not record.rests_on:
        uses.note_recheck(record.id, Recheck(failure=check.detail))


def _is_allowed(url: str) -> bool:
    """Whether the user's own settings let this URL be fetched. A port other than the usual has to be named there."""
    try:
        parts = urlsplit(url)
        names = {parts.netloc.lower()}
        if parts.port is None:
            names.add(parts.hostname or "")
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and parts.username is None and not names.isdisjoint(allowed_hosts())


class _WithinAllowedHosts(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: Any, file: Any, code: int, message: str, headers: Any, url: str) -> Any:
        return super().redirect_request(request, file, code, message, headers, url) if _is_allowed(url) else None


def _spelled_out(text: str) -> str:
    """A text's words with a space on each side of each, so that a search for 30 does not find 300."""
    return " ".join(["", *re.findall(r"[a-z]+|[0-9]+(?:[.,][0-9]+)*|[^\W_]", text.casefold()), ""])


def _at_url(record: Record, was_rechecked: bool) -> SourceCheck:
    if not _is_allowed(record.source_url):
        return SourceCheck(SKIPPED, f"its host is not under allow_hosts in {config_file()}")
    headers = {"User-Agent": "memidx"}
    if record.etag and not record.etag.startswith("#"):  # That is only its hash.
        headers["If-None-Match"] = record.etag
    try:
        opener = urllib.request.build_opener(_WithinAllowedHosts)
        with opener.open(urllib.request.Request(record.source_url, headers=headers), timeout=_TIMEOUT) as response:
            body = response.read(_LARGEST_PAGE)
            etag = etag_as_kept(response.headers.get("ETag", ""))
    except urllib.error.HTTPError as error:
        error.close()
        if error.code == 304:
            return SourceCheck(FRESH)
        if error.code in (404, 410):
            return SourceCheck(STALE, "its page is gone")
        return SourceCheck(FAILED, f"HTTP {error.code}")
    except (OSError, ValueError, HTTPException) as error:
        return SourceCheck(FAILED, f"its host could not be reached ({type(error).__name__})")
    return _compare_page(record, body, etag, was_rechecked)


def _compare_page(record: Record, body: bytes, etag: str, was_rechecked: bool) -> SourceCheck:
    """Compare an entry with its page as it is now: by ETag or hash, and without those by its words."""
    if (etag and etag == record.etag) or digest(body) == record.source_hash:
        return SourceCheck(FRESH)
    text = decode(body).text
    if sanity.is_error_page(text):
        return SourceCheck(FAILED, "its host sent an error page")
    if record.source_hash or (record.etag and etag):
        return SourceCheck(STALE, "its page has changed")
    if _spelled_out(record.content) in _spelled_out(html.unescape(re.sub(r"<[^<>]{1,2000}>", " ", text))):
        return SourceCheck(FRESH)
    if was_rechecked:
        return SourceCheck(STALE, "its page no longer holds its words")
    return SourceCheck(SKIPPED, "it has no ETag or hash to compare, and the page does not hold its words")
