"""Answers one call of the hook, in the watcher or in the hook's own process.

The project's memory answers first. The personal one then has what is left of the one budget.
"""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, lru_cache
from math import inf
from pathlib import Path
from typing import NamedTuple

from indexer.call import OpenWorkspace
from indexer.config.folders import state_folder
from indexer.config.personal import personal_root
from indexer.errors import BusyError, MemidxError, describe
from indexer.hook_log import log
from indexer.hosts import payloads
from indexer.hosts.answered import is_first_to_answer
from indexer.hosts.host_table import HOSTS
from indexer.hosts.hosted_call import HostedCall, Response, hosted_call
from indexer.hosts.last_seen import mark_seen
from indexer.hosts.payloads import Event, read_event
from indexer.notes.branches import Scope
from indexer.notes.host_loading import CLAUDE_CODE, OPENCLAW, is_auto_memory
from indexer.notes.instruction_files import claude_imports_index, loaded_text
from indexer.recall.packing import Delivery
from indexer.recall.sent import Sent
from indexer.text import frames
from indexer.text.size import estimate_tokens
from indexer.whereabouts import is_adopted
from indexer.wire import HookScope


class _Request:
    """One event, with all else that the hook has said."""

    def __init__(self, root: Path, host: str, scope: HookScope, event: Event) -> None:
        self.host, self.scope, self.event = host, scope, event
        self.contract = HOSTS[host]
        self.session = f"{host}/{scope.field()}/{event.session}"
        self.started_in = scope.started_in or event.cwd
        self.loaded = cache(lambda: self._loaded(root))

    def _loaded(self, root: Path) -> str:
        """What the host has given its model of CLAUDE.md and its like."""
        read_at = Sent(state_folder(root), self.session).began_at() if self.event.kind == payloads.PROMPT else inf
        return loaded_text(self.host, self.started_in, self.scope.claude_home, read_at)


class _Part(NamedTuple):
    """What one memory adds to the answer."""

    hosted: HostedCall
    response: Response


def answer(
    workspace: OpenWorkspace, host: str, scope: HookScope, payload: bytes, send: Callable[[bytes], None]
) -> Callable[[], None]:
    """Answer a hook's payload through `send`. The turn is recorded only afterwards, so that no prompt waits for that.

    Returns what to call once the host is known to have the output.
    """
    request = _Request(workspace.root, host, scope, read_event(host, payload, str(workspace.root)))
    if not is_first_to_answer(workspace.root, scope, payload):
        send(b"")
        return lambda: None
    with ExitStack() as stack:
        own = None if scope.is_personal_only else _own_part(stack, workspace, request, send)
        personal = _personal_part(stack, workspace, request, payload, own)
        send(_output(request, own, personal))
        parts = [part for part in (own, personal) if part]
        for part in parts:
            if part.response.turn:
                # What is said in a project is never stored in the personal memory unasked, from where all would get it.
                part.hosted.record(part.response.turn, may_learn=request.event.is_from_owner and part is own)
            for trouble in part.hosted.troubles():
                log(str(part.hosted.root), host, trouble)

    def confirm_delivery() -> None:
        for hosted, response in parts:
            if request.contract.keeps_injections and response.keys:
                if request.event.kind == payloads.START:
                    hosted.sent().add_opening(response.keys)
                else:
                    hosted.sent().add_to_turn(response.keys)
            mark_seen(hosted.root, host)

    return confirm_delivery


def _follow_the_history(root: Path, request: _Request) -> None:
    """Update the record of what the model has. That comes first, as it must be right even if nothing else works."""
    event, sent = request.event, Sent(state_folder(root), request.session)
    if event.kind == payloads.COMPACTED or (event.kind == payloads.START and event.starts_afresh):
        sent.forget()
    elif event.is_fork and event.seconds_since_reply is not None:
        sent.continue_from_fork(event.seconds_since_reply)
    elif request.contract.keeps_injections and event.kind == payloads.PROMPT:
        sent.begin_turn()
    elif request.contract.keeps_injections and event.kind == payloads.REPLY:
        sent.end_turn()


def _own_part(stack: ExitStack, workspace: OpenWorkspace, request: _Request, send: Callable[[bytes], None]) -> _Part:
    _follow_the_history(workspace.root, request)
    try:
        hosted = stack.enter_context(hosted_call(workspace, request.scope, request.session))
        if request.event.kind == payloads.START:
            opening = _opening(hosted, request)
            return _Part(hosted, opening._replace(keys={*opening.keys, *hosted.blocks_among(request.loaded())}))
        if request.event.kind == payloads.PROMPT:
            return _Part(hosted, _for_prompt(hosted, request))
        return _Part(hosted, _count_use(hosted, request))
    except MemidxError as error:
        # A slip in the settings would otherwise switch recall off, and nobody would notice.
        if request.event.kind == payloads.PROMPT and request.host != OPENCLAW and not isinstance(error, BusyError):
            send(json.dumps({"systemMessage": f"memidx recalled nothing. {error}"}).encode())
        raise


@lru_cache(maxsize=1)
def _kept_open(root: Path) -> OpenWorkspace:
    """The personal workspace, once for all the projects that a process serves."""
    return OpenWorkspace(root, Scope())


def _personal_part(
    stack: ExitStack, workspace: OpenWorkspace, request: _Request, payload: bytes, own: _Part | None
) -> _Part | None:
    """What the personal memory adds. Nothing that goes wrong with it keeps the project's from answering."""
    event = request.event
    if not (event.kind and event.is_from_owner):
        return None
    try:
        if own:
            root = personal_root()
            if root is None or root == workspace.root or not (root.is_dir() and is_adopted(str(root))):
                return None
            if not is_first_to_answer(root, request.scope, payload):
                return None
            workspace = _kept_open(root)
        _follow_the_history(workspace.root, request)
        # Branches are the project's own.
        hosted = stack.enter_context(hosted_call(workspace, HookScope("", request.scope.namespace), request.session))
        if event.kind == payloads.START:
            return _Part(hosted, _personal_opening(hosted, request, own.response.text if own else ""))
        if event.kind == payloads.PROMPT:
            return _Part(hosted, _personal_for_prompt(hosted, request, own))
        return _Part(hosted, _count_use(hosted, request))
    except Exception as error:
        if own is None:
            raise
        log("", request.host, f"The personal memory was left out. {describe(error)}")
        return None


def _opening(hosted: HostedCall, request: _Request) -> Response:
    contract, scope, folder = request.contract, request.scope, request.started_in
    if request.event.is_fork:
        return Response()
    if request.host == CLAUDE_CODE:
        if scope.has_auto_memory and is_auto_memory(hosted.root, folder, request.event.transcript, scope.claude_home):
            return hosted.opening(contract.hook_fits, contract.index_fits)
        if claude_imports_index(hosted.root, folder, scope.claude_home):
            # In a worktree it may be another version of the file.
            return hosted.opening(contract.hook_fits, lambda index: index in request.loaded())
    return hosted.opening(contract.hook_fits, None)


def _personal_opening(hosted: HostedCall, request: _Request, before: str) -> Response:
    if request.event.is_fork:
        return Response()
    return hosted.personal_opening(lambda text: request.contract.hook_fits(f"{before}\n\n{text}"), request.loaded())


def _for_prompt(hosted: HostedCall, request: _Request) -> Response:
    event, contract = request.event, request.contract
    works_here = os.path.isabs(event.cwd) and "\0" not in event.cwd and os.path.realpath(event.cwd) == str(hosted.root)
    # An agent that works in another folder needs to be told where the notes are.
    folder = str(hosted.root) if event.cwd and not works_here else ""
    delivery = Delivery(event.turn_id, {}, contract.hook_fits, request.host, folder, request.loaded)
    if contract.keeps_injections:
        return hosted.prompt(event.text, event.automated, delivery._replace(known=hosted.sent().held()))
    # OpenClaw has no event for the start of a conversation, and reads its MEMORY.md anew each turn.
    opening = Response()
    if event.starts_afresh and not event.automated:
        opening = hosted.opening(contract.hook_fits, contract.index_fits if works_here else None)
    held = hosted.index_blocks_loaded(contract.index_fits) if works_here else opening.keys

    def fits_after_opening(text: str) -> bool:
        return contract.hook_fits(f"{opening.text}\n\n{text}")

    delivery = delivery._replace(known=dict.fromkeys(held, 0), fits=fits_after_opening)
    recalled = hosted.prompt(event.text, event.automated, delivery)
    return Response("\n\n".join(filter(None, (opening.text, recalled.text))), turn=recalled.turn)


def _personal_for_prompt(hosted: HostedCall, request: _Request, own: _Part | None) -> Response:
    event, contract = request.event, request.contract
    before = own.response.text if own else ""
    recalled = own.response.turn.result.text if own and own.response.turn else ""
    budget = (own.hosted if own else hosted).budget

    def fits(text: str) -> bool:
        return estimate_tokens(frames.joined(recalled, text)) <= budget and contract.hook_fits(f"{before}\n\n{text}")

    known = hosted.sent().held() if contract.keeps_injections else {}
    loaded = cache(lambda: f"{request.loaded()}\n{recalled}")
    delivery = Delivery(event.turn_id, known, fits, request.host, str(hosted.root), loaded, is_personal=True)
    return hosted.prompt(event.text, event.automated, delivery)


def _count_use(hosted: HostedCall, request: _Request) -> Response:
    event = request.event
    if event.kind == payloads.REPLY and event.text and not event.automated:
        hosted.reply(event.text)
    blocks_read = []
    for read in event.reads:
        # OpenClaw's heartbeats never reach us, and its tool calls do not say whose they are.
        blocks_read += hosted.read(read, event.turn_id if request.host == OPENCLAW else "")
    return Response(keys=blocks_read if event.reads_whole_lines else ())


def _output(request: _Request, own: _Part | None, personal: _Part | None) -> bytes:
    first, second = (part.response if part else Response() for part in (own, personal))
    if first.text.endswith(frames.CLOSE) and second.text.startswith(frames.OPEN):
        text = frames.joined(first.text, second.text)
    else:
        text = "\n\n".join(filter(None, (first.text, second.text)))
    if not text:
        return b""
    if request.host == OPENCLAW:
        return json.dumps({"prependContext": text}).encode()
    # Codex drops the whole answer if it has a key that Codex does not know.
    output: dict[str, object] = {"hookSpecificOutput": {"hookEventName": request.event.name, "additionalContext": text}}
    notices = [first.notice, second.notice.replace("memidx", "memidx (personal)", 1)]
    if any(notices):
        output["systemMessage"] = ". ".join(filter(None, notices))
    return json.dumps(output).encode()
