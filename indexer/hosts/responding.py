"""What one memory says to one event of a host: the project's, or the personal one after it."""

from collections.abc import Mapping
from functools import cache
from math import inf
from pathlib import Path

from indexer.adapters import events
from indexer.adapters.events import Event
from indexer.adapters.host import Fits
from indexer.adapters.table import host_named
from indexer.config.folders import state_folder
from indexer.hosts.hosted_call import OPENING_SENT, HostedCall, Response
from indexer.recall.packing import Delivery
from indexer.recall.sent import Sent
from indexer.text import frames
from indexer.text.size import estimate_tokens
from indexer.wire import HookScope


class Request:
    """One event, with all else that the hook has said."""

    def __init__(self, root: Path, host: str, scope: HookScope, event: Event) -> None:
        self.host, self.scope, self.event = host, scope, event
        self.contract = host_named(host)
        self.session = f"{host}/{scope.field()}/{event.session}"
        self.started_in = scope.started_in or event.cwd
        self.loaded = cache(lambda: self._loaded(root))

    def _loaded(self, root: Path) -> str:
        """What the host has given its model of CLAUDE.md and its like."""
        read_at = inf if self.event.kind == events.START else Sent(state_folder(root), self.session).began_at()
        return self.contract.loaded_text(self.started_in, self.scope, read_at)


class Responder:
    """The project's memory."""

    def __init__(self, hosted: HostedCall, request: Request) -> None:
        self.hosted, self.request = hosted, request
        self.event, self.contract = request.event, request.contract
        self.works_here = self.event.works_in(hosted.root)

    def respond(self) -> Response:
        if self.event.kind == events.START:
            return Response() if self.event.is_fork else self.to_start()
        if self.event.kind == events.PROMPT:
            return self.to_prompt()
        if self.event.kind == events.TOOL:
            return self.to_tool_call()
        if self.event.kind == events.REPLY and self.event.text and not self.event.automated:
            self._count_reads()  # Where a host tells of them only as the turn ends.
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
            is_new_session=self.event.is_new_session and not self.hosted.sent().has_ended_a_turn(),
        )
        return opening._replace(keys={*opening.keys, *self.hosted.blocks_among(self.request.loaded())})

    def _loads_whole_index(self) -> Fits | None:
        """If the host gives its model MEMORY.md by itself: whether it takes all of a text."""
        return self.contract.loads_index(self.hosted.root, self.event, self.request.scope, self.request.loaded)

    def to_prompt(self) -> Response:
        event, hosted = self.event, self.hosted
        held = hosted.sent().held() if self.contract.keeps_injections else {}
        standing = Response()
        if not self.contract.keeps_injections:
            standing = self.in_every_prompt()
        elif self.contract.opens_with_prompt and OPENING_SENT not in held and not event.automated:
            # It lapses like all that a turn was given, which suits a host that does not say when it compacts.
            standing = self.to_start()
            standing = standing._replace(keys={*standing.keys, OPENING_SENT})
        delivery = self.delivery(held | dict.fromkeys(standing.keys, 0))

        def fits(text: str) -> bool:
            return delivery.fits(f"{standing.text}\n\n{text}" if standing.text else text)

        recalled = hosted.prompt(event.text, event.automated, delivery._replace(fits=fits), event.is_from_owner)
        text = "\n\n".join(filter(None, (standing.text, recalled.text)))
        return recalled._replace(text=text, keys=[*standing.keys, *recalled.keys])

    def in_every_prompt(self) -> Response:
        """For a host that keeps nothing, and reads its own MEMORY.md for each turn."""
        contract, hosted = self.contract, self.hosted
        opening = Response()
        if self.event.starts_afresh and not self.event.automated:
            opening = hosted.opening(contract.hook_fits, self._loads_whole_index())
        elif not (self.works_here or self.event.automated):
            opening = hosted.profile()
        return opening._replace(keys=hosted.index_blocks_loaded(contract.index_fits)) if self.works_here else opening

    def _count_reads(self) -> list[str]:
        """Returns the ids of the blocks that were read."""
        event = self.event
        reads = (self.hosted.read(read, event.turn_of_reads, event.is_of_subagent) for read in event.reads)
        return [name for names in reads for name in names]

    def to_tool_call(self) -> Response:
        event, hosted = self.event, self.hosted
        blocks_read = self._count_reads()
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
