"""A workspace as an agent host uses it: with a size cap, and a memory of what the model has been told."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from indexer import clock
from indexer.config.folders import state_folder
from indexer.errors import UnknownBranch
from indexer.learn import inbox
from indexer.notes.branches import DEFAULT_NAMESPACE
from indexer.notes.layout import INDEX_FILE
from indexer.notes.model import short_hash
from indexer.notes.record import MAIN
from indexer.notes.scan import scan
from indexer.reading import read_optional
from indexer.recall.packing import Delivery
from indexer.recall.reporting import notice
from indexer.recall.sent import Sent
from indexer.recall.turn import NOT_RECORDED, Conversation, Plan
from indexer.search.lookup import topics_read
from indexer.storage.locks import impatient
from indexer.text.encoding import decode
from indexer.transcripts.tool_calls import Read
from indexer.workspace import Workspace

Fits = Callable[[str], bool]
_INDEX_SENT = "index"
_LINES_IN_A_READ = 2000  # Where the agent names no limit, Claude Code stops there.
_ANSWERED_FROM_MAIN = "The hook answered from main."
_CUT = "[cut to fit; `memidx search` finds the rest]"


class PlannedTurn(NamedTuple):
    conversation: Conversation
    plan: Plan
    session: str
    prompt: str


class Told(NamedTuple):
    text: str = ""
    keys: Collection[str] = ()  # Of what the model has, once the text has reached it.
    notice: str = ""  # For the user.
    turn: PlannedTurn | None = None  # Still to be recorded.


class Hosted:
    def __init__(self, workspace: Workspace) -> None:
        self.root = workspace.path
        self._core = workspace._core
        self._folder = state_folder(self.root)

    @contextmanager
    def call(self, patience: float, scope: str = "") -> Iterator[None]:
        """The methods that touch the notes work inside this, where no lock is waited for any longer.

        `scope` is the hook's branch and namespace, with a tab between.
        """
        branch, _, namespace = scope.partition("\t")
        with impatient(patience), self._core.call() as self._layout:
            try:
                if branch:
                    self._core.index.read(self._layout, lambda view: view.require_branches(branch))
                self._branch = branch or MAIN
            except UnknownBranch as error:  # The prompt still gets what all share, and nothing is stored for it.
                self._core.warn(f"{error} {_ANSWERED_FROM_MAIN}")
                self._branch = ""
            with self._core.on_branch(self._branch or MAIN, namespace or DEFAULT_NAMESPACE):
                yield

    def troubles(self) -> list[str]:
        """What kept this call from being recorded. Warnings about the notes are left to `doctor`."""
        return [warning for warning in self._core.warnings if warning.endswith((NOT_RECORDED, _ANSWERED_FROM_MAIN))]

    def begin(self, session: str, fits: Fits, host_loads: Fits | None) -> Told:
        """The bootstrap text. `host_loads` is given if the host reads MEMORY.md itself, and says whether whole."""
        from indexer.conversation.bootstrap import bootstrap

        # The file on disk is quicker, but may still list a note that has since been made private.
        is_safe = not scan(self._layout).excluded and self._core.read(
            self._layout, lambda view: view.catalog.notes.keys() <= view.by_path.keys()
        )
        held = self.sent(session).held()
        with_index = host_loads is None and _INDEX_SENT not in held
        text = bootstrap(self._core, self._layout, with_index, as_on_disk=is_safe or not with_index).text
        lines = text.split("\n")
        is_whole = fits(text)
        if not is_whole:  # The topic at the end matters more than the last lines of the index.
            from bisect import bisect_left

            def shortened(count: int) -> str:
                return "\n".join([*lines[:count], _CUT, *(line[:300] for line in lines[max(count, len(lines) - 4) :])])

            text = shortened(max(0, bisect_left(range(len(lines)), True, key=lambda n: not fits(shortened(n))) - 1))
        keys = {short_hash(text), _INDEX_SENT, *self.index_blocks(host_loads or (lambda _: is_whole and with_index))}
        return Told("" if short_hash(text) in held else text, keys)

    def index_blocks(self, loaded_whole: Fits) -> set[str]:
        """The blocks of MEMORY.md, if the model has all of it. When unsure, none."""
        if not loaded_whole(decode(read_optional(self._layout.resolve(INDEX_FILE)) or b"").text):
            return set()
        return self._core.read(self._layout, lambda view: {view.live[n].id for n in view.by_path.get(INDEX_FILE, ())})

    def prompt(self, session: str, text: str, automated: bool, delivery: Delivery) -> Told:
        """Writes nothing. `record` does that, once the host has its answer."""
        settings = self._layout.settings

        def plan_turn(conversation: Conversation) -> Told:
            plan = conversation.plan(text, settings.budget, automated, delivery)
            line = notice(conversation.result(plan)) if settings.notice else ""
            return Told(plan.packed.text, plan.packed.keys, line, PlannedTurn(conversation, plan, session, text))

        return self._core.converse(self._layout, session, plan_turn)

    def record(self, turn: PlannedTurn) -> None:
        counted = turn.conversation.record(turn.plan)
        if counted and self._branch and self._layout.settings.remember != "off":
            attempt = f"{turn.session}\0{turn.plan.delivery.turn_id or clock.now()}"
            with suppress(OSError):
                inbox.drop(self.root, turn.prompt, attempt, self._core.scope)

    def reply(self, session: str, text: str) -> None:
        self._core.converse(self._layout, session, lambda conversation: conversation.observe(text))
        if self._branch and self._core.has_staged:
            with suppress(OSError):
                inbox.drop_end_of_turn(self.root, self._core.scope)

    def read(self, session: str, read: Read, turn_id: str = "") -> list[str]:
        """The agent read some lines of a file, which may be a note. Returns the ids of the blocks within them."""
        path = os.path.relpath(os.path.realpath(os.path.join(self.root, read.path)), self.root).replace(os.sep, "/")

        def note(conversation: Conversation) -> list[str]:
            view = conversation.view
            if topics := topics_read(view, self.root, *read):
                conversation.note_read(topics, turn_id, read._replace(path=path) if path in view.by_path else None)
            last_line = read.last_line or read.first_line + _LINES_IN_A_READ - 1
            rows = (view.live[number] for number in view.by_path.get(path, ()))
            return [row.id for row in rows if read.first_line <= row.start_line and row.end_line <= last_line]

        return self._core.converse(self._layout, session, note)

    def sent(self, session: str) -> Sent:
        return Sent(self._folder, session)

    def mark_seen(self, host: str) -> None:
        with suppress(OSError):
            (self._folder / f"seen-{host}").touch(0o600)
            os.utime(self._folder / f"seen-{host}", (clock.now(), clock.now()))

    def last_seen(self, host: str) -> float | None:
        try:
            return (self._folder / f"seen-{host}").stat().st_mtime
        except OSError:
            return None
