"""Answers one call of the hook, in the watcher or in the hook's own process."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack

from indexer.call import OpenWorkspace
from indexer.config.folders import state_folder
from indexer.errors import BusyError, MemidxError
from indexer.hook_log import log
from indexer.hosts import payloads
from indexer.hosts.host_table import HOSTS
from indexer.hosts.hosted_call import HostedCall, Response, hosted_call
from indexer.hosts.last_seen import mark_seen
from indexer.hosts.payloads import Event, read_event
from indexer.notes.host_loading import CLAUDE_CODE, OPENCLAW, claude_loads_index
from indexer.recall.packing import Delivery
from indexer.recall.sent import Sent
from indexer.wire import HookScope


def answer(
    workspace: OpenWorkspace, host: str, scope: HookScope, payload: bytes, send: Callable[[bytes], None]
) -> Callable[[], None]:
    """Answer a hook's payload through `send`. The turn is recorded only afterwards, so that no prompt waits for that.

    Returns what to call once the host is known to have the output.
    """
    root = workspace.root
    event = read_event(host, payload, str(root))
    session = f"{host}/{scope.field()}/{event.session}"
    sent = Sent(state_folder(root), session)
    keeps_injections = HOSTS[host].keeps_injections
    # The record of what the model has is updated first, since it must be right even if nothing else can be done.
    if event.kind == payloads.COMPACTED or (event.kind == payloads.START and event.starts_afresh):
        sent.forget()
    elif keeps_injections and event.kind == payloads.PROMPT:
        sent.begin_turn()
    elif keeps_injections and event.kind == payloads.REPLY:
        sent.end_turn()
    with ExitStack() as stack:
        try:
            hosted = stack.enter_context(hosted_call(workspace, scope, session))
            response = _respond(hosted, host, event)
        except MemidxError as error:
            # A slip in the settings would otherwise switch recall off, and nobody would notice.
            if event.kind == payloads.PROMPT and host != OPENCLAW and not isinstance(error, BusyError):
                send(json.dumps({"systemMessage": f"memidx recalled nothing. {error}"}).encode())
            raise
        send(_output(host, event, response))
        if response.turn:
            hosted.record(response.turn, event.is_from_owner)
        for trouble in hosted.troubles():
            log(str(root), host, trouble)

    def confirm_delivery() -> None:
        if keeps_injections and response.keys:
            if event.kind == payloads.START:
                sent.add_opening(response.keys)
            else:
                sent.add_to_turn(response.keys)
        mark_seen(root, host)

    return confirm_delivery


def _output(host: str, event: Event, response: Response) -> bytes:
    if not response.text:
        return b""
    if host == OPENCLAW:
        return json.dumps({"prependContext": response.text}).encode()
    # Codex drops the whole answer if it has a key that Codex does not know.
    output: dict[str, object] = {
        "hookSpecificOutput": {"hookEventName": event.name, "additionalContext": response.text}
    }
    if response.notice:
        output["systemMessage"] = response.notice
    return json.dumps(output).encode()


def _respond(hosted: HostedCall, host: str, event: Event) -> Response:
    contract = HOSTS[host]
    if event.kind == payloads.START:
        loads_index = host == CLAUDE_CODE and claude_loads_index(hosted.root, event.cwd, event.transcript)
        return hosted.opening(contract.hook_fits, contract.index_fits if loads_index else None)
    if event.kind == payloads.PROMPT:
        return _respond_to_prompt(hosted, host, event)
    if event.kind == payloads.REPLY and event.text and not event.automated:
        hosted.reply(event.text)
    blocks_read = []
    for read in event.reads:
        # OpenClaw's heartbeats never reach us, and its tool calls do not say whose they are.
        blocks_read += hosted.read(read, event.turn_id if host == OPENCLAW else "")
    return Response(keys=blocks_read if event.reads_whole_lines else ())


def _respond_to_prompt(hosted: HostedCall, host: str, event: Event) -> Response:
    contract = HOSTS[host]
    works_here = os.path.isabs(event.cwd) and os.path.realpath(event.cwd) == str(hosted.root)
    # An agent that works in another folder needs to be told where the notes are.
    folder = str(hosted.root) if event.cwd and not works_here else ""
    if contract.keeps_injections:
        delivery = Delivery(event.turn_id, hosted.sent().held(), contract.hook_fits, host, folder)
        return hosted.prompt(event.text, event.automated, delivery)
    # OpenClaw has no event for the start of a conversation, and reads its MEMORY.md anew each turn.
    opening = Response()
    if event.starts_afresh and not event.automated:
        opening = hosted.opening(contract.hook_fits, contract.index_fits if works_here else None)
    held = hosted.index_blocks_loaded(contract.index_fits) if works_here else opening.keys

    def fits_after_opening(text: str) -> bool:
        return contract.hook_fits(f"{opening.text}\n\n{text}")

    delivery = Delivery(event.turn_id, dict.fromkeys(held, 0), fits_after_opening, host, folder)
    recalled = hosted.prompt(event.text, event.automated, delivery)
    return Response("\n\n".join(filter(None, (opening.text, recalled.text))), turn=recalled.turn)
