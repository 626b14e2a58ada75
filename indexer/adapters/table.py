"""Finds a host's module by its name. A hook needs only its own, so none is imported before it is asked for."""

import json
from functools import cache
from importlib import import_module

from indexer.adapters.events import PROMPT, Event
from indexer.adapters.host import Host
from indexer.errors import MemidxError
from indexer.host_rows import ROWS
from indexer.transcripts.prompts import read_prompt


@cache
def host_named(name: str) -> Host:
    host: Host = import_module(f"indexer.adapters.{ROWS[name].module}").ADAPTER(name)
    return host


def all_hosts() -> list[Host]:
    return list(map(host_named, ROWS))


def read_event(host: str, payload: bytes, root: str) -> Event:
    try:
        record = json.loads(payload.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise MemidxError("The host's input was not a JSON object. Check that the hook's command gets it on stdin.")
    event = host_named(host).event(record, root)
    if event.kind == PROMPT:
        words, why_none = read_prompt(event.text)
        if why_none:
            event.automated = True  # The text stays, so that recall can say why it was no turn.
        else:
            event.text = words
    return event
