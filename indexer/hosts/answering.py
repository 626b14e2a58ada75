"""Answers one call of the hook, in the watcher or in the hook's own process."""

import json
import os
from collections.abc import Callable
from typing import NamedTuple

from indexer.hook import log
from indexer.hosts import payloads
from indexer.hosts.contracts import HOSTS, claude_loads_index
from indexer.hosts.payloads import Event, read_event
from indexer.workspace.hosted import Hosted, Told

PATIENCE = 0.3  # Seconds that a hook waits for any lock.


class Answer(NamedTuple):
    output: bytes
    printed: Callable[[], None]  # To be called once the host has the output.


def answer(hosted: Hosted, host: str, branch: str, payload: bytes) -> Answer:
    event = read_event(host, payload, str(hosted.root))
    session = f"{host}/{branch}/{event.session}"
    # First, since it must hold even if nothing else can be done.
    if event.kind == payloads.FORGOT or (event.kind == payloads.START and event.begins):
        hosted.forget_sent(session)
    with hosted.call(PATIENCE, branch):
        told = _respond(hosted, host, session, event)
        for trouble in hosted.troubles():
            log(str(hosted.root), host, trouble)

    def printed() -> None:
        if told.keys and HOSTS[host].keeps_injections:
            hosted.mark_sent(session, told.keys)
        hosted.mark_seen(host)

    if not told.text:
        return Answer(b"", printed)
    # Codex drops the whole answer if it has any other key.
    context = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": told.text}}
    return Answer(json.dumps({"prependContext": told.text} if host == "openclaw" else context).encode(), printed)


def _respond(hosted: Hosted, host: str, session: str, event: Event) -> Told:
    contract = HOSTS[host]
    if event.kind == payloads.START:
        loads = host == "claude-code" and claude_loads_index(hosted.root, event.cwd, event.transcript)
        return hosted.begin(session, contract.hook_fits, contract.index_fits if loads else None)
    if event.kind == payloads.PROMPT and contract.keeps_injections:
        return hosted.prompt(
            session, event.text, event.turn_id, event.automated, contract.hook_fits, hosted.sent(session)
        )
    if event.kind == payloads.PROMPT:
        loads = bool(event.cwd) and os.path.realpath(event.cwd) == str(hosted.root)
        # It has no event for the start of a conversation, and reads its MEMORY.md anew each turn.
        opening = Told()
        if event.begins and not event.automated:
            opening = hosted.begin(session, contract.hook_fits, contract.index_fits if loads else None)
        known = hosted.index_blocks(contract.index_fits) if loads else opening.keys

        def fits(text: str) -> bool:
            return contract.hook_fits(f"{opening.text}\n\n{text}")

        recalled = hosted.prompt(session, event.text, event.turn_id, event.automated, fits, known)
        return Told("\n\n".join(filter(None, (opening.text, recalled.text))))
    if event.kind == payloads.REPLY and event.text and not event.automated:
        hosted.reply(session, event.text)
    for read in event.reads:
        # OpenClaw's heartbeats never reach us, and its tool calls do not say whose they are.
        hosted.read(session, *read, turn_id=event.turn_id if host == "openclaw" else "")
    return Told()
