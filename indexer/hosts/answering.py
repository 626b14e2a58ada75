"""Answers one call of the hook, in the watcher or in the hook's own process."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack

from indexer.errors import BusyError, MemidxError
from indexer.hook import log
from indexer.hosts import payloads
from indexer.hosts.contracts import HOSTS, claude_loads_index
from indexer.hosts.hosted_call import Hosted, Told
from indexer.hosts.payloads import Event, read_event
from indexer.recall.packing import Delivery

PATIENCE = 0.3  # Seconds that a hook waits for any lock.


def answer(hosted: Hosted, host: str, branch: str, payload: bytes, send: Callable[[bytes], None]) -> Callable[[], None]:
    """Gives `send` the output, and only then records the turn, so that no prompt waits for that.

    Returns what to call once the host is known to have the output.
    """
    event = read_event(host, payload, str(hosted.root))
    session = f"{host}/{branch}/{event.session}"
    sent, keeps = hosted.sent(session), HOSTS[host].keeps_injections
    # First, since these must hold even if nothing else can be done.
    if event.kind == payloads.FORGOT or (event.kind == payloads.START and event.begins):
        sent.forget()
    elif keeps and event.kind == payloads.PROMPT:
        sent.begin_turn()
    elif keeps and event.kind == payloads.REPLY:
        sent.end_turn()
    with ExitStack() as stack:
        try:
            stack.enter_context(hosted.call(PATIENCE, branch))
            told = _respond(hosted, host, session, event)
        except MemidxError as error:
            # A slip in the settings would otherwise switch recall off, and nobody would notice.
            if event.kind == payloads.PROMPT and host != "openclaw" and not isinstance(error, BusyError):
                send(json.dumps({"systemMessage": f"memidx recalled nothing. {error}"}).encode())
            raise
        send(_output(host, event, told))
        if told.turn:
            hosted.record(told.turn)
        for trouble in hosted.troubles():
            log(str(hosted.root), host, trouble)

    def printed() -> None:
        if keeps and told.keys and event.kind == payloads.START:
            sent.add_opening(told.keys)
        elif keeps and told.keys:
            sent.add_to_turn(told.keys)
        hosted.mark_seen(host)

    return printed


def _output(host: str, event: Event, told: Told) -> bytes:
    if not told.text:
        return b""
    if host == "openclaw":
        return json.dumps({"prependContext": told.text}).encode()
    # Codex drops the whole answer if it has a key that Codex does not know.
    output: dict[str, object] = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": told.text}}
    if told.notice:
        output["systemMessage"] = told.notice
    return json.dumps(output).encode()


def _respond(hosted: Hosted, host: str, session: str, event: Event) -> Told:
    contract = HOSTS[host]
    if event.kind == payloads.START:
        loads = host == "claude-code" and claude_loads_index(hosted.root, event.cwd, event.transcript)
        return hosted.begin(session, contract.hook_fits, contract.index_fits if loads else None)
    if event.kind == payloads.PROMPT:
        return _respond_to_prompt(hosted, host, session, event)
    if event.kind == payloads.REPLY and event.text and not event.automated:
        hosted.reply(session, event.text)
    blocks_read = []
    for read in event.reads:
        # OpenClaw's heartbeats never reach us, and its tool calls do not say whose they are.
        blocks_read += hosted.read(session, read, event.turn_id if host == "openclaw" else "")
    return Told(keys=blocks_read if event.reads_whole_lines else ())


def _respond_to_prompt(hosted: Hosted, host: str, session: str, event: Event) -> Told:
    contract = HOSTS[host]
    works_here = os.path.isabs(event.cwd) and os.path.realpath(event.cwd) == str(hosted.root)
    folder = str(hosted.root) if event.cwd and not works_here else ""
    if contract.keeps_injections:
        delivery = Delivery(event.turn_id, hosted.sent(session).held(), contract.hook_fits, host, folder)
        return hosted.prompt(session, event.text, event.automated, delivery)
    # OpenClaw has no event for the start of a conversation, and reads its MEMORY.md anew each turn.
    opening = Told()
    if event.begins and not event.automated:
        opening = hosted.begin(session, contract.hook_fits, contract.index_fits if works_here else None)
    known = hosted.index_blocks(contract.index_fits) if works_here else opening.keys

    def fits(text: str) -> bool:
        return contract.hook_fits(f"{opening.text}\n\n{text}")

    delivery = Delivery(event.turn_id, dict.fromkeys(known, 0), fits, host, folder)
    recalled = hosted.prompt(session, event.text, event.automated, delivery)
    return Told("\n\n".join(filter(None, (opening.text, recalled.text))), turn=recalled.turn)
