"""A call to a workspace on behalf of an agent host. It keeps to the host's cap, and repeats nothing that it sent."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from indexer import clock
from indexer.adapters.events import Event
from indexer.adapters.host import Fits
from indexer.call import Call, OpenWorkspace, read_only
from indexer.conversation import turns
from indexer.conversation.remarks import remarks_in
from indexer.conversation.turns import PlannedTurn
from indexer.errors import Trouble, UnknownBranch
from indexer.learn import inbox
from indexer.notes.branches import DEFAULT_NAMESPACE
from indexer.notes.instruction_files import is_instruction_file
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import short_hash
from indexer.notes.record import MAIN
from indexer.notes.scan import scan
from indexer.reading import read_optional
from indexer.recall.packing import Delivery, is_among
from indexer.recall.reporting import notice
from indexer.recall.sent import Sent
from indexer.recall.turn import TurnPlan
from indexer.search.lookup import topics_read
from indexer.search.profile import profile_in_force
from indexer.storage.locks import impatient
from indexer.text import frames
from indexer.text.encoding import decode
from indexer.text.size import estimate_tokens
from indexer.transcripts.actions import Action
from indexer.transcripts.tool_calls import Read
from indexer.wire import HookScope
from indexer.work import last_session

if TYPE_CHECKING:
    from indexer.work.advice import Advice

_PATIENCE = 0.3  # Seconds that a hook waits for any lock.
OPENING_SENT = "index"
_LINES_IN_A_READ = 2000  # Where the agent names no limit, Claude Code stops there.
_CUT = "[cut to fit; `memidx search` finds the rest]"
_LAST_LINES_KEPT = 4


class Response(NamedTuple):
    text: str = ""  # For the model.
    keys: Collection[str] = ()  # Ids and hashes of what the model has, once the text has reached it.
    notice: str = ""  # For the user.
    recalled: str = ""  # The part of the text that is quoted notes.
    turn: PlannedTurn | None = None  # Still to be recorded.
    advice: "Advice | None" = None  # Likewise.
    request: tuple[str, int] | None = None  # Likewise: the line that asks the agent, and all that it cost.


class HostedCall:
    def __init__(self, call: Call, session: str, may_store: bool) -> None:
        self._call = call
        self._session = session
        self._may_store = may_store  # Not if the hook named an unknown branch, whose memories must stay off main.
        self.root = call.root
        self.budget = call.layout.settings.budget

    def sent(self) -> Sent:
        return Sent(self._call.state_folder, self._session)

    def troubles(self) -> list[str]:
        """What kept this call from doing all its work. Warnings about the notes are left to `doctor`."""
        return [warning for warning in self._call.workspace.warnings if isinstance(warning, Trouble)]

    def opening(
        self, fits: Fits, loads_whole: Fits | None, is_for_subagent: bool = False, is_new_session: bool = False
    ) -> Response:
        """The text that a conversation starts with, cut to what `fits`.

        If the host reads MEMORY.md itself, `loads_whole` says whether it takes all of a text. Otherwise that is None.
        """
        from indexer.conversation.bootstrap import bootstrap, index_alone

        already_sent = self.sent().held()
        with_index = loads_whole is None and OPENING_SENT not in already_sent
        # The file on disk is quicker, but may still list a note that has since been made private.
        as_on_disk = not with_index or not self._withholds_notes()
        if is_for_subagent:  # It has its own task, so the main session's topic is nothing to it.
            text = index_alone(self._call, as_on_disk) if with_index else ""
        else:
            opening = bootstrap(self._call, with_index, as_on_disk)
            left_off = last_session.described(self._call, self._session, opening.topic) if is_new_session else ""
            text = "\n\n".join(filter(None, (opening.text, left_off)))
        is_whole = fits(text)
        if not is_whole:
            text = _cut_to_fit(text, fits)
        keys = {short_hash(text), OPENING_SENT}
        if loads_whole:
            keys |= self.index_blocks_loaded(loads_whole)
        elif is_whole and with_index:
            keys |= self._index_blocks()
        return Response("" if short_hash(text) in already_sent else text, keys)

    def personal_opening(self, fits: Fits, loaded: str, again: bool = False) -> Response:
        """The personal MEMORY.md without its index, which every project would pay for. `again` is for each prompt."""
        from indexer.conversation.bootstrap import standing_text

        standing = "\n".join(filter(None, (standing_text(self._call), self.profile().text)))
        if not standing or is_among(standing, loaded):
            return Response()
        text = f"{frames.personal_line('')}\n{standing}"
        if (not again and short_hash(text) in self.sent().held()) or not fits(text):
            return Response()
        return Response(text, {short_hash(text), *self._index_blocks()})

    def profile(self) -> Response:
        """The profile in MEMORY.md, without an entry that has been withdrawn since the last sync."""
        lines = profile_in_force(self._call.view(), self._index_text())
        return Response("\n".join(lines), set(map(short_hash, lines)))

    def _index_text(self) -> str:
        return decode(read_optional(self._call.layout.resolve(INDEX_FILE)) or b"").text

    def _withholds_notes(self) -> bool:
        """Whether any note is excluded, private, or otherwise gives this branch no block."""
        view = self._call.view()
        return bool(scan(self._call.layout).excluded or view.catalog.notes.keys() - view.by_path.keys())

    def index_blocks_loaded(self, loads_whole: Fits) -> set[str]:
        """The ids of the blocks of MEMORY.md, if the host gives its model all of that file. Otherwise none."""
        return self._index_blocks() if loads_whole(self._index_text()) else set()

    def blocks_among(self, loaded: str) -> list[str]:
        """The ids of the blocks of CLAUDE.md and its like that a host has loaded. It keeps them if the file changes."""
        return _blocks_among(self._call, loaded)

    def _index_blocks(self) -> set[str]:
        view = self._call.view()
        return {view.live[number].id for number in view.by_path.get(INDEX_FILE, ())} | set(self.profile().keys)

    def prompt(self, text: str, automated: bool, delivery: Delivery, is_from_owner: bool) -> Response:
        """What a prompt needs. Nothing is written until `record`, which comes once the host has its answer."""
        turn = turns.plan_turn(
            self._call, text, self._session, automated, delivery._replace(is_for_owner=is_from_owner)
        )
        packed = turn.plan.packed
        for_user = notice(turn.result) if self._call.layout.settings.notice else ""
        response = Response(packed.text, packed.keys, for_user, packed.text, turn)
        may_learn = is_from_owner and self._may_store and self._call.layout.settings.remember != "off"
        if may_learn and turn.plan.ranking and not automated:
            return self._with_request(response, turn.plan)
        return response

    def _with_request(self, response: Response, plan: TurnPlan) -> Response:
        remarks = remarks_in(plan.message.text)
        if not remarks.statements:
            return response
        from indexer.conversation.asking_the_agent import request_to_agent

        request = request_to_agent(self._call, plan, remarks)
        recalled = frames.joined(response.recalled, request.quote)
        text = "\n".join(filter(None, (recalled, request.line)))
        if not plan.delivery.fits(text):
            return response
        asked = (request.line, estimate_tokens(text) - estimate_tokens(response.text)) if request.line else None
        return response._replace(text=text, recalled=recalled, keys=[*response.keys, *request.keys], request=asked)

    def advise(self, action: Action, folder: str, delivery: Delivery) -> Response:
        from indexer.work.advice import advise

        advice = advise(self._call, action, folder or str(self.root), delivery)
        return Response(advice.text, advice.keys, recalled=advice.text, advice=advice)

    def record(self, response: Response, event: Event, is_the_projects: bool) -> None:
        """Count what was answered, and leave the owner's prompt in the inbox to be read for things to remember."""
        call, turn = self._call, response.turn
        is_owners = is_the_projects and event.is_from_owner
        if response.advice and response.advice.added:
            session = None if event.is_of_subagent else self._session
            turns.record_lessons(call, response.advice.added, estimate_tokens(response.text), session)
        if is_owners and event.action.changes_them:
            last_session.note_changes(call, self._session, event.action.files, event.cwd)
        if turn is None:
            return
        saved = turns.record_turn(call, turn)
        if saved.counted and is_owners:
            if response.request:
                turns.record_request(call, *response.request, saved.turn)
            last_session.note_request(call, self._session, turn.plan)
            if self._may_store and call.layout.settings.remember != "off":
                attempt = f"{self._session}\0{turn.plan.delivery.turn_id or clock.now()}"
                with suppress(OSError):
                    inbox.drop(self.root, turn.prompt, attempt, call.scope, saved.turn)

    def reply(self, text: str) -> None:
        turns.record_reply(self._call, text, self._session)
        if self._may_store and self._call.has_short_term_store:
            with suppress(OSError):
                inbox.drop_end_of_turn(self.root, self._call.scope)

    def read(self, read: Read, turn_id: str, is_by_subagent: bool) -> list[str]:
        """Count the agent's reading of some lines, which may be a note's. Returns the ids of the blocks within them."""
        path = os.path.relpath(os.path.realpath(os.path.join(self.root, read.path)), self.root).replace(os.sep, "/")
        view = self._call.view()
        topics = topics_read(view, self.root, *read)
        if topics and is_by_subagent:
            turns.record_use(self._call, topics)
        elif topics:
            read_of_note = read._replace(path=path) if path in view.by_path else None
            turns.record_read(self._call, topics, self._session, turn_id, read_of_note)
        last_line = read.last_line or read.first_line + _LINES_IN_A_READ - 1
        rows = (view.live[number] for number in view.by_path.get(path, ()))
        return [row.id for row in rows if read.first_line <= row.start_line and row.end_line <= last_line]


@contextmanager
def hosted_call(workspace: OpenWorkspace, scope: HookScope, session: str) -> Iterator[HostedCall]:
    """A call on the hook's branch, in which no lock is waited for long."""
    with impatient(_PATIENCE), workspace.call() as call:
        branch = scope.branch or MAIN
        is_known = not scope.branch or _has_branch(call, branch)
        with call.on_branch(branch if is_known else MAIN, scope.namespace or DEFAULT_NAMESPACE):
            yield HostedCall(call, session, may_store=is_known)


@read_only
def _blocks_among(call: Call, loaded: str) -> list[str]:
    view = call.view()
    numbers = (number for path in filter(is_instruction_file, view.by_path) for number in view.by_path[path])
    return [hit.id for hit in (view.hit(number, 0) for number in numbers) if is_among(hit.text, loaded)]


def _has_branch(call: Call, branch: str) -> bool:
    try:
        call.main_view().require_branches(branch)
    except UnknownBranch as error:  # The prompt still gets what all branches share.
        call.warn(Trouble(f"{error} The hook answered from main."))
        return False
    return True


def _cut_to_fit(text: str, fits: Fits) -> str:
    """The opening without the last lines of its index. The topic at its very end matters more, and stays."""
    from bisect import bisect_left

    lines = text.split("\n")

    def with_first(count: int) -> str:
        last_lines = lines[max(count, len(lines) - _LAST_LINES_KEPT) :]
        return "\n".join([*lines[:count], _CUT, *(line[:300] for line in last_lines)])

    too_many = bisect_left(range(len(lines)), True, key=lambda count: not fits(with_first(count)))
    return with_first(max(0, too_many - 1))
