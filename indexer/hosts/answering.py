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
from indexer.hosts.contracts import HOSTS, claude_loads_index
from indexer.hosts.hosted_call import HostedCall, Response, hosted_call
from indexer.hosts.last_seen import mark_seen
from indexer.hosts.payloads import Event, read_event
from indexer.recall.packing import Delivery
from indexer.recall.sent import Sent
from indexer.wire import HookScope


def answer(
    workspace: OpenWorkspace, host: str, scope: HookScope, payload: bytes, send: Callable[[bytes], None]
) -> Callable[[], None]:
    """Gives `send` the output, and only then records the turn, so that no prompt waits for that.

    Returns what to call once the host is known to have the output.
    """
    root = workspace.root
    event = read_event(host, payload, str(root))
    session = f"{host}/{scope.field()}/{event.session}"
    sent, keeps = Sent(state_folder(root), session), HOSTS[host].keeps_injections
    # First, since these must hold even if nothing else can be done.
    if event.kind == payloads.FORGOT or (event.kind == payloads.START and event.begins):
        sent.forget()
    elif keeps and event.kind == payloads.PROMPT:
        sent.begin_turn()
    elif keeps and event.kind == payloads.REPLY:
        sent.end_turn()
    with ExitStack() as stack:
        try:
            hosted = stack.enter_context(hosted_call(workspace, scope, session))
            response = _respond(hosted, host, event)
        except MemidxError as error:
            # A slip in the settings would otherwise switch recall off, and nobody would notice.
            if event.kind == payloads.PROMPT and host != "openclaw" and not isinstance(error, BusyError):
                send(json.dumps({"systemMessage": f"memidx recalled nothing. {error}"}).encode())
            raise
        send(_output(host, event, response))
        if response.turn:
            hosted.record(response.turn, event.text)
        for trouble in hosted.troubles():
            log(str(root), host, trouble)

    def printed() -> None:
        if keeps and response.keys and event.kind == payloads.START:
            sent.add_opening(response.keys)
        elif keeps and response.keys:
            sent.add_to_turn(response.keys)
        mark_seen(root, host)

    return printed


def _output(host: str, event: Event, response: Response) -> bytes:
    if not response.text:
        return b""
    if host == "openclaw":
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
        loads = host == "claude-code" and claude_loads_index(hosted.root, event.cwd, event.transcript)
        return hosted.opening(contract.hook_fits, contract.index_fits if loads else None)
    if event.kind == payloads.PROMPT:
        return _respond_to_prompt(hosted, host, event)
    if event.kind == payloads.REPLY and event.text and not event.automated:
        hosted.reply(event.text)
    blocks_read = []
    for read in event.reads:
        # OpenClaw's heartbeats never reach us, and its tool calls do not say whose they are.
        blocks_read += hosted.read(read, event.turn_id if host == "openclaw" else "")
    return Response(keys=blocks_read if event.reads_whole_lines else ())


def _respond_to_prompt(hosted: HostedCall, host: str, event: Event) -> Response:
    contract = HOSTS[host]
    works_here = os.path.isabs(event.cwd) and os.path.realpath(event.cwd) == str(hosted.root)
    folder = str(hosted.root) if event.cwd and not works_here else ""
    if contract.keeps_injections:
        delivery = Delivery(event.turn_id, hosted.sent().held(), contract.hook_fits, host, folder)
        return hosted.prompt(event.text, event.automated, delivery)
    # OpenClaw has no event for the start of a conversation, and reads its MEMORY.md anew each turn.
    opening = Response()
    if event.begins and not event.automated:
        opening = hosted.opening(contract.hook_fits, contract.index_fits if works_here else None)
    known = hosted.index_blocks_loaded(contract.index_fits) if works_here else opening.keys

    def fits(text: str) -> bool:
        return contract.hook_fits(f"{opening.text}\n\n{text}")

    delivery = Delivery(event.turn_id, dict.fromkeys(known, 0), fits, host, folder)
    recalled = hosted.prompt(event.text, event.automated, delivery)
    return Response("\n\n".join(filter(None, (opening.text, recalled.text))), turn=recalled.turn)
