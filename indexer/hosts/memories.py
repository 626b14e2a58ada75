"""A project's memory with the personal one beside it, for the commands and MCP tools that read both."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from indexer import clock, places
from indexer.config.personal import personal_root, required_personal_root
from indexer.errors import BusyError, MemidxError
from indexer.notes.record import MAIN
from indexer.search.hits import Hit
from indexer.whereabouts import is_adopted
from indexer.workspace import Workspace, open_workspace_of

if TYPE_CHECKING:
    from indexer.recall.results import Recall
    from indexer.review.why import Why

T = TypeVar("T")
H = TypeVar("H", bound=Hit)
_PERSONAL_SHARE = 0.4  # Of a search's hits, where both have enough. Scores of two workspaces cannot be compared.
_SHORTEST_ID = 8  # As recall shows it. A shorter one may have been meant for the project.
_SAME_TURN_WITHIN = 2  # Seconds.
_NO_MEMORY = "This project has no memory. Run `memidx init` in it, or use the personal memory."


@lru_cache(maxsize=1)
def _kept_open(root: Path) -> Workspace:
    return Workspace(root, branch=MAIN)


def personal_workspace(beside: Workspace | None) -> Workspace | None:
    """The personal memory, if there is one and it is not that same workspace."""
    root = personal_root()
    if root is None or (beside and beside.path == root) or not (root.is_dir() and is_adopted(str(root))):
        return None
    return _kept_open(root)


def _as_personal(personal: Workspace, hit: H) -> H:
    """A hit with a label that says whose it is, and with a path that can be opened from the project."""
    return replace(hit, path=str(personal.path / hit.path), label="; ".join(filter(None, ("personal", hit.label))))


class Memories:
    def __init__(self, own: Workspace | None) -> None:
        self._own = own
        self.has_own = own is not None
        self.warnings: list[str] = []

    @property
    def own(self) -> Workspace:
        if self._own is None:
            raise MemidxError(_NO_MEMORY)
        return self._own

    @property
    def first(self) -> Workspace:
        """The project's memory or, where it has none, the personal one."""
        return self._own or personal_workspace(None) or self.own

    def on_branch(self, branch: str) -> "Memories":
        """The same memories, with the project's as another branch sees it."""
        scope = open_workspace_of(self.own).scope
        return Memories(
            Workspace(
                self.own.path, branch=branch, also_branches=scope.also, agent=scope.agent, namespace=scope.namespace
            )
        )

    def personal(self) -> Workspace:
        return _kept_open(required_personal_root())

    def _from_personal(self, read: Callable[[Workspace], T]) -> T | None:
        """What the personal memory says. A fault in it must not cost the project its answer."""
        try:
            personal = personal_workspace(self._own)
            return read(personal) if personal else None
        except MemidxError as error:
            if self._own is None:
                raise
            self.warnings.append(f"The personal memory was left out. {error}")
            return None

    def search(self, query: str, limit: int) -> list[Hit]:
        own = self._own.search(query, limit) if self._own else []
        room = max(limit - len(own), int(limit * _PERSONAL_SHARE))
        if not room:
            return own
        personal = self._from_personal(lambda one: [_as_personal(one, hit) for hit in one.search(query, room)]) or []
        return own[: limit - len(personal)] + personal

    def show(self, name: str, hit: bool, session: str | None = None) -> list[Hit]:
        def show_in(workspace: Workspace) -> list[Hit]:
            if workspace is self._own:
                return workspace.show(name, hit=hit, session=session)
            return [_as_personal(workspace, found) for found in workspace.show(name, hit=hit)]

        return self._in_either(show_in)

    def why(self, session: str | None, whole_session: bool) -> "tuple[Why, Why | None]":
        """The account of a turn or a session, and that of what the personal memory added to the same, if anything."""
        own = self.first.why(session, whole_session=whole_session)
        if not (self._own and own.turns and own.session):
            return own, None
        with suppress(MemidxError):  # It may not know the session.
            if personal := personal_workspace(self._own):
                found = personal.why(own.session)
                since = clock.stamp(clock.seconds(own.turns[0].time) - _SAME_TURN_WITHIN)
                of_these_turns = [turn for turn in found.turns if turn.time >= since]
                turns = [turn for turn in (of_these_turns if whole_session else of_these_turns[-1:]) if turn.tokens]
                return own, replace(found, turns=turns, tokens=sum(turn.tokens for turn in turns)) if turns else None
        return own, None

    def on_entry(self, id: str, change: Callable[[Workspace], T]) -> T:
        """Change the entry with this id, in whichever memory has it."""
        return self._in_either(change) if len(id) >= _SHORTEST_ID else change(self.first)

    def _in_either(self, action: Callable[[Workspace], T]) -> T:
        try:
            return action(self.first)
        except BusyError:
            raise
        except MemidxError:
            with suppress(MemidxError):
                if self._own and (personal := personal_workspace(self._own)):
                    result = action(personal)
                    self.warnings += personal.warnings
                    return result
            raise

    def recall(
        self,
        message: str,
        session: str,
        budget: int | None,
        automated: bool,
        dry_run: bool = False,
        explain: bool = False,
    ) -> "Recall":
        """The project's passages, and then personal ones in what is left of the budget."""
        from indexer.conversation import turns
        from indexer.recall.packing import Delivery
        from indexer.recall.results import Recall
        from indexer.text import frames
        from indexer.text.size import estimate_tokens

        own = Recall()
        if self._own:
            own = self._own.recall(message, session, budget, automated=automated, dry_run=dry_run, explain=explain)

        def recall_in(personal: Workspace) -> Recall:
            with open_workspace_of(self.first).call() as call:
                room = call.layout.settings.budget if budget is None else budget

            def fits(text: str) -> bool:
                return estimate_tokens(frames.joined(own.text, text)) <= room

            delivery = Delivery(fits=fits, folder=str(personal.path), loaded=lambda: own.text, is_personal=True)
            own_session = f"{places.own_name(str(self.first.path))}/{session}"
            with open_workspace_of(personal).call() as call:
                found = turns.recall(call, message, own_session, room, automated, dry_run, explain, delivery)
            blocks = [_as_personal(personal, block) for block in found.blocks]
            pointers = [replace(one, path=str(personal.path / one.path)) for one in found.pointers]
            return replace(found, blocks=blocks, pointers=pointers)

        personal = self._from_personal(recall_in)
        if personal and not self._own:
            return personal
        if not (personal and personal.text):
            return own
        text = frames.joined(own.text, personal.text)
        blocks, pointers = own.blocks + personal.blocks, own.pointers + personal.pointers
        return replace(own, text=text, tokens=estimate_tokens(text), blocks=blocks, pointers=pointers, silence=None)
