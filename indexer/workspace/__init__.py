"""The library that the command line and every other edge uses.

Modules that write are imported inside the methods, so that a recall does not pay for loading them.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Self

from indexer.adoption import LEFT, require_not_left, standing
from indexer.call import Core
from indexer.config import settings
from indexer.entries.editing import EntryCalls
from indexer.errors import LONGEST_MESSAGE, MemidxError, as_list, readable_errors, require_positive, within_length
from indexer.notes.branches import DEFAULT_NAMESPACE, DEFAULT_SESSION, NAME, NAME_RULE, Scope
from indexer.notes.layout import CONTENT_NAME, INDEX_FILE, find_root
from indexer.notes.record import MAIN
from indexer.recall.ledger import Ledger
from indexer.recall.results import CurrentTopic, Observation, Recall
from indexer.recall.topic_file import LONGEST_NAME, LONGEST_SUMMARY, one_line
from indexer.search import lookup
from indexer.search.hits import Hit
from indexer.search.view import View
from indexer.text.secrets import mask
from indexer.text.size import well_formed
from indexer.timeline.use_cases import TimelineCalls
from indexer.workspace.semantic_calls import SemanticCalls
from indexer.workspace.verify_calls import VerifyCalls

if TYPE_CHECKING:
    from indexer.conversation.bootstrap import Bootstrap
    from indexer.health.status import Status
    from indexer.review.model import Applied, Review
    from indexer.review.mutes import Muted
    from indexer.review.replaying import Replayed
    from indexer.review.why import Why
    from indexer.sync.adopt import InitReport
    from indexer.sync.eject import EjectReport
    from indexer.sync.losses import Loss
    from indexer.sync.run import SyncReport
    from indexer.sync.undo import Step

PathLike = str | os.PathLike[str]
Progress = Callable[[int, int], None]


def _scope(branch: str | None, also: Iterable[str], agent: str | None, namespace: str | None) -> Scope:
    who = agent or os.environ.get("MEMIDX_AGENT", "")
    if who and not (NAME.fullmatch(who) and mask(who) == who):  # It goes into the audit log for good.
        raise MemidxError(f"An agent's name is {NAME_RULE}. Choose another.")
    space = namespace or os.environ.get("MEMIDX_NAMESPACE") or DEFAULT_NAMESPACE
    if not NAME.fullmatch(space):
        raise MemidxError(f"A namespace's name is {NAME_RULE}. Choose another.")
    return Scope(branch or os.environ.get("MEMIDX_BRANCH") or MAIN, tuple(as_list(also)), who, space)


class Workspace(EntryCalls, TimelineCalls, VerifyCalls, SemanticCalls):
    """A folder with a MEMORY.md. Every call sees the files as they are now; threads and processes may share one.

    `progress` is called with the blocks done and the blocks in all while many are being indexed.
    `branch`, `agent` and `namespace` default to their MEMIDX_ variables. `also_branches` are seen as second-hand.
    """

    def __init__(
        self,
        path: PathLike,
        *,
        progress: Progress | None = None,
        branch: str | None = None,
        also_branches: Iterable[str] = (),
        agent: str | None = None,
        namespace: str | None = None,
    ) -> None:
        self._open(path, progress, _scope(branch, also_branches, agent, namespace))
        marks = (INDEX_FILE, settings.FILE_NAME, CONTENT_NAME, "memory")
        if not any(os.path.lexists(self.path / name) for name in marks):
            raise MemidxError(f"{self.path}: is not a workspace, as it has no {INDEX_FILE}. Run `memidx init` there.")

    def _open(self, path: PathLike, progress: Progress | None, scope: Scope) -> None:
        self.path = Path(os.path.realpath(os.path.expanduser(path)))
        self.init_report: InitReport | None = None
        self._core = Core(self.path, progress or (lambda done, total: None), scope)

    @classmethod
    def find(
        cls,
        start: PathLike = ".",
        *,
        progress: Progress | None = None,
        branch: str | None = None,
        also_branches: Iterable[str] = (),
        agent: str | None = None,
        namespace: str | None = None,
    ) -> Self:
        """The nearest workspace at or above a folder."""
        with readable_errors():
            return cls(
                find_root(Path(os.path.realpath(start))),
                progress=progress,
                branch=branch,
                also_branches=also_branches,
                agent=agent,
                namespace=namespace,
            )

    @classmethod
    def init(
        cls, path: PathLike, *, dry_run: bool = False, track_state: bool = False, progress: Progress | None = None
    ) -> Self:
        """Adopt a folder, making it if need be. What was done, or would be, is in `init_report`."""
        from indexer.upkeep.init import adopt_and_prove

        workspace = cls.__new__(cls)
        workspace._open(path, progress, Scope())
        if not dry_run:
            with readable_errors():
                workspace.path.mkdir(parents=True, exist_ok=True)
        with workspace._core.call(adopting=True) as layout:
            workspace.init_report = adopt_and_prove(workspace._core, layout, dry_run, track_state)
        workspace._core.scope = _scope(None, (), None, None)
        return workspace

    @property
    def warnings(self) -> list[str]:
        """What the latest call found wrong but could work around."""
        return list(self._core.warnings)

    def sync(self, *, check: bool = False) -> "SyncReport":
        """Bring MEMORY.md up to date. With `check`, only say whether it is."""
        from indexer.entries.transaction import EntryTransaction
        from indexer.sync import merge_warnings, run

        with self._core.call() as layout:
            if check:
                report = run.check(self._core.reading(layout))
                self._core.warn(*report.warnings)
                return report
            with self._core.writing(layout) as files:
                require_not_left(self.path)
                files.history.journal.moves_paused = False
                EntryTransaction(self._core, files).recheck_arrivals()
                report, _ = self._core.sync(files, "allowed")
                self._core.warn(*merge_warnings.warnings(files))
            self._core.refresh(layout)
            return report

    def watch(self, stop: Event | None = None, on_event: Callable[[str, str], None] | None = None) -> None:
        """Sync after every save, until `stop` is set. `on_event` gets each event's kind and detail."""
        from indexer.watch.job import Background
        from indexer.watch.loop import Watcher

        Watcher(Background(self._core), stop or Event(), on_event or (lambda kind, detail: None)).run()

    def search(self, query: str, limit: int = 5) -> list[Hit]:
        """The passages that match some keywords or a question, best first. Records nothing."""
        require_positive("limit", limit)
        within_length("query", query)
        with self._core.call() as layout:
            hits = self._core.read(
                layout,
                lambda view: self._core.labelled(
                    layout, view, lookup.search(view, well_formed(query), limit, self._core.ask)
                ),
            )
            if not hits:
                self._core.explain_no_hits(layout)
            return hits

    def show(self, id_or_topic: str, *, hit: bool = False, session: str | None = None) -> list[Hit]:
        """One block, or all of a topic. With `hit`, the agent's reading counts for the session's latest turn."""
        with self._core.call() as layout:
            blocks = self._core.read(
                layout,
                lambda view: self._core.labelled(
                    layout, view, lookup.show(view, well_formed(within_length("name", id_or_topic)))
                ),
            )
            if hit:
                topics = list(dict.fromkeys(block.topic for block in blocks))
                self._core.converse(layout, session, lambda conversation: conversation.note_read(topics))
            return blocks

    def recall(
        self,
        message: str,
        session: str = DEFAULT_SESSION,
        budget: int | None = None,
        *,
        automated: bool = False,
        dry_run: bool = False,
        explain: bool = False,
    ) -> Recall:
        """Begin a turn: the passages that this message needs, within a budget of estimated tokens."""
        within_length("message", message, LONGEST_MESSAGE)
        with self._core.call() as layout:
            tokens = layout.settings.budget if budget is None else budget
            if tokens != 0:
                require_positive("budget", tokens)
            return self._core.converse(
                layout, session, lambda conversation: conversation.recall(message, tokens, automated, dry_run, explain)
            )

    def observe(self, reply: str, session: str = DEFAULT_SESSION) -> Observation:
        """End a turn with the agent's reply. The topics that it drew on count as hits."""
        within_length("reply", reply, LONGEST_MESSAGE)
        with self._core.call() as layout:
            if self._core.has_staged:
                from indexer.verify.staging import end_turns

                end_turns(self._core, layout, session)
            return self._core.converse(layout, session, lambda conversation: conversation.observe(reply))

    def topic(self) -> CurrentTopic:
        """The current topic of the session that spoke last."""
        with self._core.call() as layout:
            return self._core.ledger(layout, lambda ledger: ledger.current)

    def set_topic(self, name: str | None, summary: str | None = None) -> CurrentTopic:
        """Set the topic until another leads. None clears it. Without a summary, one is taken from the topic."""
        with self._core.call() as layout:
            store = self._core.store(layout)

            def set_in(view: View) -> CurrentTopic:
                typed = one_line(well_formed(name or ""), LONGEST_NAME)
                topic = view.topic_named(typed) or typed
                if typed and topic not in view.by_topic:
                    self._core.warn(
                        f"No note has the topic {typed!r}; it is set all the same.{lookup.suggestion(view, typed)}"
                    )
                with store.lock():
                    ledger = Ledger(store, view, None)
                    sentence = (
                        ledger.summarise(topic) if summary is None else one_line(well_formed(summary), LONGEST_SUMMARY)
                    )
                    ledger.set_by_hand(CurrentTopic(topic, sentence) if topic else CurrentTopic())
                    ledger.save()
                return ledger.current

            current = self._core.read(layout, set_in)
            self._core.show_topic(layout)
            return current

    def bootstrap(self) -> "Bootstrap":
        """What a new conversation should start with: the index, the topic and its summary."""
        from indexer.conversation.bootstrap import bootstrap

        with self._core.call() as layout:
            return bootstrap(self._core, layout)

    def status(self) -> "Status":
        from indexer.health.status import status
        from indexer.semantic import service

        with self._core.call() as layout:
            core = self._core
            semantic = service.status(core)
            return core.ledger(layout, lambda ledger: status(core.reading(layout), ledger, core.warnings, semantic))

    def review(self, *, html: PathLike | None = None) -> "Review":
        """Propose changes to the index, and write them to REVIEW.md. Neither the memory nor the index changes."""
        from indexer.review import use_cases

        return use_cases.review(self._core, None if html is None else Path(html))

    def apply_review(
        self, ids: Iterable[str] | None = None, *, dismiss: Iterable[str] = (), commit: bool = False
    ) -> "Applied":
        """Apply these proposals of the open review, or else those ticked in REVIEW.md."""
        from indexer.review import use_cases

        return use_cases.apply(self._core, None if ids is None else as_list(ids), as_list(dismiss), commit)

    def pin(self, topic: str | None = None, *, remove: bool = False) -> list[str]:
        """Keep a topic in the index and out of reviews. Returns all that are pinned."""
        from indexer.review import use_cases

        return use_cases.pin(self._core, topic, remove)

    def why(self, session: str | None = None, *, whole_session: bool = False) -> "Why":
        """What the last turn added and why, and what the agent used. Or every turn of the last or a named session."""
        from indexer.review import use_cases

        return use_cases.why(self._core, session, whole_session)

    def mute(self, id_or_topic: str | None = None, *, remove: bool = False) -> "list[Muted]":
        """Keep a block, a topic or the note at a path out of automatic recall. Returns all that is muted."""
        from indexer.review import use_cases

        return use_cases.mute(self._core, id_or_topic, remove)

    def replay(self, *transcripts: PathLike) -> "Replayed":
        """Count past conversations as evidence for the review."""
        from indexer.review import use_cases

        return use_cases.replay(self._core, map(Path, transcripts))

    def undo(self, step: int | None = None) -> "Step":
        """Reverse the last command or move, or the one with this id. Later edits are kept, or it refuses."""
        from indexer.entries.undo import undo

        with self._core.call() as layout, self._core.writing(layout) as files:
            return undo(self._core, files, step)

    def undo_history(self) -> "list[Step]":
        from indexer.sync.undo import steps

        with self._core.call() as layout:
            return steps(self._core.reading(layout))

    def restore(self, snapshot: int | None = None, *, dry_run: bool = False, dismiss: bool = False) -> "list[Loss]":
        """Bring back text that vanished from the two memory files. With `dismiss`, only stop reporting it."""
        from indexer.sync import losses

        with self._core.call() as layout, self._core.writing(layout) as files:
            losses.take_snapshots(files)
            lost = losses.open_losses(files) if dismiss and snapshot is None else losses.to_restore(files, snapshot)
            if lost and dismiss and not dry_run:
                losses.settle(files, lost)
            elif lost and not dry_run:
                losses.restore(files, lost)
                if standing(self.path) != LEFT:
                    self._core.sync(files, "none")
            return lost

    def snapshots(self) -> "list[Loss]":
        """The snapshots that hold text which the workspace no longer does, newest first."""
        from indexer.sync import losses

        with self._core.call() as layout:
            return losses.all_snapshots(self._core.reading(layout))

    def eject(self) -> "EjectReport":
        """Put moved text back and take away all that memidx added. `undo` reverses even this."""
        from indexer.sync.eject import eject

        with self._core.call() as layout, self._core.writing(layout) as files:
            report = eject(files)
            self._core.index.discard()
            self.disable_semantic()
            self._core.warn(*report.warnings)
            return report
