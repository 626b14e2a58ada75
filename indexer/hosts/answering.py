"""Answers one call of the hook, in the watcher or in the hook's own process.

The project's memory answers first. The personal one then has what is left of the one budget.
"""

import json
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from indexer.adapters import events
from indexer.adapters.table import read_event
from indexer.call import OpenWorkspace
from indexer.config.folders import state_folder
from indexer.config.personal import personal_root
from indexer.errors import BusyError, MemidxError, describe
from indexer.hook_log import log
from indexer.hosts.answered import is_first_to_answer
from indexer.hosts.hosted_call import HostedCall, Response, hosted_call
from indexer.hosts.last_seen import mark_seen
from indexer.hosts.responding import PersonalResponder, Request, Responder
from indexer.notes.branches import Scope
from indexer.recall.sent import Sent
from indexer.text import frames
from indexer.whereabouts import is_adopted
from indexer.wire import HookScope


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
    request = Request(workspace.root, host, scope, read_event(host, payload, str(workspace.root)))
    if not request.event.kind or request.event.needs_nothing or not is_first_to_answer(workspace.root, scope, payload):
        send(b"")
        return lambda: None
    with ExitStack() as stack:
        own = None if scope.is_personal_only else _own_part(stack, workspace, request, send)
        personal = _personal_part(stack, workspace, request, payload, own)
        send(_output(request, own, personal))
        parts = [part for part in (own, personal) if part]
        for part in parts:
            # What is said in a project is never stored in the personal memory unasked, from where all would get it.
            part.hosted.record(part.response, request.event, is_the_projects=part is own)
            for trouble in part.hosted.troubles():
                log(str(part.hosted.root), host, trouble)

    def confirm_delivery() -> None:
        for hosted, response in parts:
            # Every host keeps what a tool call has brought.
            if response.keys and (request.contract.keeps_injections or request.event.kind == events.TOOL):
                if request.event.kind == events.START:
                    hosted.sent().add_opening(response.keys)
                else:
                    hosted.sent().add_to_turn(response.keys)
            mark_seen(hosted.root, host)

    return confirm_delivery


def _follow_the_history(root: Path, request: Request) -> None:
    """Update the record of what the model has. That comes first, as it must be right even if nothing else works."""
    event, sent = request.event, Sent(state_folder(root), request.session)
    if event.kind == events.COMPACTED or (event.kind == events.START and event.starts_afresh):
        sent.forget()
    elif event.is_fork and event.seconds_since_reply is not None:
        sent.continue_from_fork(event.seconds_since_reply)
    elif request.contract.keeps_injections and event.kind == events.PROMPT:
        sent.begin_turn()
    elif request.contract.keeps_injections and event.kind == events.REPLY:
        sent.end_turn()


def _own_part(stack: ExitStack, workspace: OpenWorkspace, request: Request, send: Callable[[bytes], None]) -> _Part:
    _follow_the_history(workspace.root, request)
    try:
        hosted = stack.enter_context(hosted_call(workspace, request.scope, request.session))
        return _Part(hosted, Responder(hosted, request).respond())
    except MemidxError as error:
        # A slip in the settings would otherwise switch recall off, and nobody would notice.
        if request.event.kind == events.PROMPT and not isinstance(error, BusyError):
            send(_printed(request, "", f"memidx recalled nothing. {error}"))
        raise


@lru_cache(maxsize=1)
def _kept_open(root: Path) -> OpenWorkspace:
    """The personal workspace, once for all the projects that a process serves."""
    return OpenWorkspace(root, Scope())


def _personal_part(
    stack: ExitStack, workspace: OpenWorkspace, request: Request, payload: bytes, own: _Part | None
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
        before, budget = (own.response, own.hosted.budget) if own else (Response(), hosted.budget)
        return _Part(hosted, PersonalResponder(hosted, request, before, budget).respond())
    except Exception as error:
        if own is None:
            raise
        log("", request.host, f"The personal memory was left out. {describe(error)}")
        return None


def _output(request: Request, own: _Part | None, personal: _Part | None) -> bytes:
    first, second = (part.response if part else Response() for part in (own, personal))
    if first.recalled and second.text.startswith(frames.OPEN):
        text = first.text.replace(first.recalled, frames.joined(first.recalled, second.text))
    else:
        text = "\n\n".join(filter(None, (first.text, second.text)))
    if not text:
        return b""
    notices = [first.notice, second.notice.replace("memidx", "memidx (personal)", 1)]
    return _printed(request, text, ". ".join(filter(None, notices)))


def _printed(request: Request, text: str, notice: str) -> bytes:
    output = request.contract.output(request.event, text, notice)
    return json.dumps(output).encode() if output else b""
