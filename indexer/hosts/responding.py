"""What one memory says to one event of a host: the project's, or the personal one after it."""

import os
from collections.abc import Mapping
from functools import cache
from math import inf
from pathlib import Path

from indexer.config.folders import state_folder
from indexer.hosts import payloads
from indexer.hosts.host_table import HOSTS
from indexer.hosts.hosted_call import Fits, HostedCall, Response
from indexer.hosts.payloads import Event
from indexer.notes.host_loading import CLAUDE_CODE, OPENCLAW, is_auto_memory
from indexer.notes.instruction_files import claude_imports_index, loaded_text
from indexer.recall.packing import Delivery
from indexer.recall.sent import Sent
from indexer.text import frames
from indexer.text.size import estimate_tokens
from indexer.wire import HookScope


class Request:
    """One event, with all else that the hook has said."""

    def __init__(self, root: Path, host: str, scope: HookScope, event: Event) -> None:
        self.host, self.scope, self.event = host, scope, event
        self.contract = HOSTS[host]
        self.session = f"{host}/{scope.field()}/{event.session}"
        self.started_in = scope.started_in or event.cwd
        self.loaded = cache(lambda: self._loaded(root))

    def _loaded(self, root: Path) -> str:
        """What the host has given its model of CLAUDE.md and its like."""
        read_at = inf if self.event.kind == payloads.START else Sent(state_folder(root), self.session).began_at()
        return loaded_text(self.host, self.started_in, self.scope.claude_home, read_at)


class Responder:
    """The project's memory."""

    def __init__(self, hosted: HostedCall, request: Request) -> None:
        self.hosted, self.request = hosted, request
        self.event, self.contract = request.event, request.contract
        cwd = self.event.cwd
        self.works_here = os.path.isabs(cwd) and os.path.realpath(cwd) == str(hosted.root)

    def respond(self) -> Response:
        if self.event.kind == payloads.START:
            return Response() if self.event.is_fork else self.to_start()
        if self.event.kind == payloads.PROMPT:
            return self.to_prompt()
        if self.event.kind == payloads.TOOL:
            return self.to_tool_call()
        if self.event.kind == payloads.REPLY and self.event.text and not self.event.automated:
            self.hosted.reply(self.event.text)
        return Response()

    def delivery(self, known: Mapping[str, int]) -> Delivery:
        # An agent that works in another folder needs to be told where the notes are.
        folder = str(self.hosted.root) if self.event.cwd and not self.works_here else ""
        return Delivery(
            self.event.turn_id, known, self.contract.hook_fits, self.request.host, folder, self.request.loaded
        )

    def to_start(self) -> Response:
        opening = self.hosted.opening(
            self.contract.hook_fits,
            self._loads_whole_index(),
            is_for_subagent=self.event.is_of_subagent,
            is_new_session=self.event.is_new_session,
        )
        return opening._replace(keys={*opening.keys, *self.hosted.blocks_among(self.request.loaded())})

    def _loads_whole_index(self) -> Fits | None:
        """If the host gives its model MEMORY.md by itself: whether it takes all of a text."""
        request, root = self.request, self.hosted.root
        if request.host != CLAUDE_CODE:
            return None
        scope, folder = request.scope, request.started_in
        if scope.has_auto_memory and is_auto_memory(root, folder, self.event.transcript, scope.claude_home):
            return self.contract.index_fits
        if claude_imports_index(root, folder, scope.claude_home):
            return lambda index: index in request.loaded()  # In a worktree it may be another version of the file.
        return None

    def to_prompt(self) -> Response:
        event, hosted = self.event, self.hosted
        if self.contract.keeps_injections:
            return hosted.prompt(event.text, event.automated, self.delivery(hosted.sent().held()), event.is_from_owner)
        standing = self.in_every_prompt()
        delivery = self.delivery(dict.fromkeys(standing.keys, 0))

        def fits(text: str) -> bool:
            return delivery.fits(f"{standing.text}\n\n{text}")

        recalled = hosted.prompt(event.text, event.automated, delivery._replace(fits=fits), event.is_from_owner)
        return recalled._replace(text="\n\n".join(filter(None, (standing.text, recalled.text))), keys=(), notice="")

    def in_every_prompt(self) -> Response:
        """For OpenClaw, which has no event for a conversation's start, keeps nothing, and reads MEMORY.md each turn."""
        contract, hosted = self.contract, self.hosted
        opening = Response()
        if self.event.starts_afresh and not self.event.automated:
            opening = hosted.opening(contract.hook_fits, contract.index_fits if self.works_here else None)
        elif not (self.works_here or self.event.automated):
            opening = hosted.profile()
        return opening._replace(keys=hosted.index_blocks_loaded(contract.index_fits)) if self.works_here else opening

    def to_tool_call(self) -> Response:
        event, hosted = self.event, self.hosted
        # OpenClaw's heartbeats never reach us, and its tool calls do not say whose they are.
        turn_id = event.turn_id if self.request.host == OPENCLAW else ""
        blocks_read = [name for read in event.reads for name in hosted.read(read, turn_id, event.is_of_subagent)]
        advice = (
            hosted.advise(event.action, event.cwd, self.delivery(hosted.sent().ever())) if event.action else Response()
        )
        return advice._replace(keys=[*advice.keys, *(blocks_read if event.reads_whole_lines else ())])


class PersonalResponder(Responder):
    """The personal memory, which has what the project's has left of the one budget."""

    def __init__(self, hosted: HostedCall, request: Request, before: Response, budget: int) -> None:
        super().__init__(hosted, request)
        self._before, self._budget = before, budget

    def delivery(self, known: Mapping[str, int]) -> Delivery:
        request, recalled = self.request, self._before.recalled

        def fits(text: str) -> bool:
            return estimate_tokens(frames.joined(recalled, text)) <= self._budget and self._fits_the_hook(text)

        loaded = cache(lambda: f"{request.loaded()}\n{recalled}")
        return Delivery(self.event.turn_id, known, fits, request.host, str(self.hosted.root), loaded, is_personal=True)

    def _fits_the_hook(self, text: str) -> bool:
        return self.contract.hook_fits(f"{self._before.text}\n\n{text}")

    def to_start(self) -> Response:
        return self.hosted.personal_opening(self._fits_the_hook, self.request.loaded())

    def in_every_prompt(self) -> Response:
        return Response() if self.event.automated else self.hosted.personal_opening(self._fits_the_hook, "", again=True)
