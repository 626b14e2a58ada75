"""`Workspace`, the library that the command line and every other edge uses. Each method hands over to a use case.

Those are imported inside the methods, so that a recall does not pay for loading the code that writes.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self

from indexer.adoption import note_whereabouts, require_workspace
from indexer.call import OpenWorkspace
from indexer.errors import as_list, readable_errors
from indexer.notes.branches import DEFAULT_SESSION, Scope
from indexer.notes.layout import find_root
from indexer.relocation import settled
from indexer.scope import chosen_scope

if TYPE_CHECKING:
    from indexer.cache.answering import Answerer
    from indexer.cache.cache import Cache
    from indexer.conversation.bootstrap import Bootstrap
    from indexer.cues.model import CuesChanged, CuesWritten, PassageCues, PendingCues
    from indexer.entries.model import Added, Entry, Forgotten, Imported
    from indexer.health.status import Status
    from indexer.recall.results import CurrentTopic, Observation, Recall
    from indexer.review.model import Applied, Pair, Quoted, Review
    from indexer.review.mutes import Muted
    from indexer.review.replaying import Replayed
    from indexer.review.why import Why
    from indexer.search.hits import Hit
    from indexer.semantic.service import SemanticStatus
    from indexer.sync.adopt import InitReport
    from indexer.sync.eject import EjectReport
    from indexer.sync.losses import Loss
    from indexer.sync.run import SyncReport
    from indexer.sync.undo import Step
    from indexer.timeline.graph import Fault
    from indexer.timeline.showing import LoggedChange, Timeline
    from indexer.verify.judging import Ruling
    from indexer.verify.rechecking import Rechecked
    from indexer.verify.staging import Staged

Tags = str | Iterable[str]
PathLike = str | os.PathLike[str]
Progress = Callable[[int, int], None]


class Workspace:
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
        self._set_up(path, progress, chosen_scope(branch, also_branches, agent, namespace))
        require_workspace(self.path)

    def _set_up(self, path: PathLike, progress: Progress | None, scope: Scope) -> None:
        self.path = Path(settled(os.path.realpath(os.path.expanduser(path))))
        note_whereabouts(self.path)
        self.init_report: InitReport | None = None
        self._open = OpenWorkspace(self.path, scope, progress)
        self._answerer: Answerer | None = None
        self._cache: Cache | None = None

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
        """The memory of the project that a folder lies in, as the commands and hooks find it."""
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
        cls,
        path: PathLike,
        *,
        dry_run: bool = False,
        track_state: bool = False,
        progress: Progress | None = None,
        slim: bool = False,
        personal: bool = False,
    ) -> Self:
        """Adopt a folder, making it if need be. What was done, or would be, is in `init_report`.

        With `slim`, reference sections move out of CLAUDE.md and its like. With `personal`, this becomes the memory
        that hooks and commands recall in every project.
        """
        from indexer.upkeep.init import init
        from indexer.upkeep.personal import making_personal

        workspace = cls.__new__(cls)
        workspace._set_up(path, progress, Scope())
        with making_personal(workspace.path, dry_run) if personal else nullcontext():
            workspace.init_report = init(workspace._open, dry_run, track_state, slim)
        workspace._open.scope = chosen_scope(None, (), None, None)  # Only now: a new workspace has no branch yet.
        return workspace

    @property
    def warnings(self) -> list[str]:
        """What the latest call found wrong but could work around."""
        return [str(warning) for warning in self._open.warnings]

    # The index and the workspace as a whole

    def sync(self, *, check: bool = False) -> "SyncReport":
        """Bring MEMORY.md up to date. With `check`, only say whether it is."""
        from indexer.upkeep import syncing

        with self._open.call() as call:
            return syncing.check(call) if check else syncing.sync(call)

    def watch(self, stop: Event | None = None, on_event: Callable[[str, str], None] | None = None) -> None:
        """Sync after every save, until `stop` is set. `on_event` gets each event's kind and detail."""
        from indexer.watch.job import SyncJob
        from indexer.watch.loop import Watcher

        Watcher(SyncJob(self._open), stop or Event(), on_event or (lambda kind, detail: None)).run()

    def status(self) -> "Status":
        """The budget, the topic, the cost in tokens, and any problems."""
        from indexer.health.status import status

        with self._open.call() as call:
            return status(call)

    def undo(self, step: int | None = None) -> "Step":
        """Reverse the last command or move, or the one with this id. Later edits are kept, or it refuses."""
        from indexer.entries.undo import undo

        with self._open.call() as call:
            return undo(call, step)

    def undo_history(self) -> "list[Step]":
        """The steps that `undo` can reverse."""
        from indexer.sync.undo import steps

        with self._open.call() as call:
            return steps(call.files())

    def restore(self, snapshot: int | None = None, *, dry_run: bool = False, dismiss: bool = False) -> "list[Loss]":
        """Bring back text that vanished from the two memory files. With `dismiss`, only stop reporting it."""
        from indexer.upkeep.going_back import restore

        with self._open.call() as call:
            return restore(call, snapshot, dry_run, dismiss)

    def snapshots(self) -> "list[Loss]":
        """The snapshots that hold text which the workspace no longer does, newest first."""
        from indexer.sync.losses import all_snapshots

        with self._open.call() as call:
            return all_snapshots(call.files())

    def eject(self) -> "EjectReport":
        """Put moved text back and take away all that memidx added. `undo` reverses even this."""
        from indexer.upkeep.going_back import eject

        with self._open.call() as call:
            return eject(call)

    # Conversations

    def search(self, query: str, limit: int = 5) -> "list[Hit]":
        """The passages that match some keywords or a question, best first. Records nothing."""
        from indexer.conversation.searching import search

        with self._open.call() as call:
            return search(call, query, limit)

    def show(self, id_or_topic: str, *, hit: bool = False, session: str | None = None) -> "list[Hit]":
        """One block, or all of a topic. With `hit`, the agent's reading counts for the session's latest turn."""
        from indexer.conversation.searching import show

        with self._open.call() as call:
            return show(call, id_or_topic, hit, session)

    def recall(
        self,
        message: str,
        session: str = DEFAULT_SESSION,
        budget: int | None = None,
        *,
        automated: bool = False,
        dry_run: bool = False,
        explain: bool = False,
    ) -> "Recall":
        """Begin a turn: the passages that this message needs, within a budget of estimated tokens."""
        from indexer.conversation.turns import recall

        with self._open.call() as call:
            return recall(call, message, session, budget, automated, dry_run, explain)

    def observe(self, reply: str, session: str = DEFAULT_SESSION) -> "Observation":
        """End a turn with the agent's reply. The topics that it drew on count as hits."""
        from indexer.conversation.turns import observe

        with self._open.call() as call:
            return observe(call, reply, session)

    def topic(self) -> "CurrentTopic":
        """The current topic of the session that spoke last."""
        from indexer.recall.recording import latest_ledger

        with self._open.call() as call:
            return latest_ledger(call).current

    def set_topic(self, name: str | None, summary: str | None = None) -> "CurrentTopic":
        """Set the topic until another leads. None clears it. Without a summary, one is taken from the topic."""
        from indexer.conversation.set_topic import set_topic

        with self._open.call() as call:
            return set_topic(call, name, summary)

    def bootstrap(self) -> "Bootstrap":
        """What a new conversation should start with: the index, the topic and its summary."""
        from indexer.conversation.bootstrap import bootstrap

        with self._open.call() as call:
            return bootstrap(call)

    # The review, and steering recall

    def review(self, *, html: PathLike | None = None, to_commit: bool = False) -> "Review":
        """Propose changes to the index and the notes, and write them to REVIEW.md. Neither of those changes.

        With `to_commit`, it fails at once if git could not commit what is then applied.
        """
        from indexer.review.reviewing import review

        return review(self._open, None if html is None else Path(html), to_commit)

    def likely_contradictions(self) -> "list[Pair]":
        """Pairs of statements for an agent to judge, as in `review`. The open review stays as it is."""
        from indexer.review.agent_help import likely_contradictions

        with self._open.call() as call:
            return likely_contradictions(call)

    def propose(self, id: str, why: str, *, instead: str | None = None) -> "Quoted":
        """Have the next review ask whether to strike out a statement. `instead` is the id of the one that holds."""
        from indexer.review.agent_help import propose

        with self._open.call() as call:
            return propose(call, id, why, instead)

    def apply_review(
        self, ids: Iterable[str] | None = None, *, dismiss: Iterable[str] = (), commit: bool = False
    ) -> "Applied":
        """Apply these proposals of the open review, or else those ticked in REVIEW.md."""
        from indexer.forget.forgetting import apply_review_and_purge

        chosen = None if ids is None else as_list(ids)
        return apply_review_and_purge(self._open, chosen, as_list(dismiss), commit, self._answerer)

    def pin(self, topic: str | None = None, *, remove: bool = False) -> list[str]:
        """Keep a topic in the index and out of reviews. Returns all that are pinned."""
        from indexer.review.pins_and_mutes import pin

        with self._open.call() as call:
            return pin(call, topic, remove)

    def mute(self, id_or_topic: str | None = None, *, remove: bool = False) -> "list[Muted]":
        """Keep a block, a topic or the note at a path out of automatic recall. Returns all that is muted."""
        from indexer.review.pins_and_mutes import mute

        with self._open.call() as call:
            return mute(call, id_or_topic, remove)

    def why(self, session: str | None = None, *, whole_session: bool = False) -> "Why":
        """What the last turn added and why, and what the agent used. Or every turn of the last or a named session."""
        from indexer.review.why import explain

        with self._open.call() as call:
            return explain(call, session, whole_session)

    def replay(self, *transcripts: PathLike) -> "Replayed":
        """Count past conversations as evidence for the review."""
        from indexer.review.replaying import replay

        with self._open.call() as call:
            return replay(call, map(Path, transcripts))

    # Cues

    def pending_cues(self, limit: int = 20, *, languages: Iterable[str] = ()) -> "PendingCues":
        """The passages that lack cues, the most useful first, with instructions for a model to write them."""
        from indexer.cues.pending import pending

        with self._open.call() as call:
            return pending(call, limit, as_list(languages))

    def add_cues(
        self, lines: PathLike | bytes | Iterable[Mapping[str, Any]], *, partial: bool = False
    ) -> "CuesChanged":
        """Store cues from JSON Lines, as a file or bytes, or from such objects: `cues`, with `id` or a range.

        With `partial` they are only a few, and a passage that was pending stays so.
        """
        from indexer.cues import commands, given

        with self._open.call() as call:
            return commands.add(call, given.lines_of(lines), is_partial=partial)

    def write_cues(
        self,
        agent: str,
        *,
        languages: Iterable[str] = (),
        limit: int | None = None,
        again: bool = False,
        dry_run: bool = False,
        progress: "Callable[[CuesWritten], None] | None" = None,
    ) -> "CuesWritten":
        """Send the pending passages to "claude-code", "codex" or a command in your config, and store its cues.

        With `again`, those that have cues are sent too, and get more.
        `progress` is called before anything is sent, and after each request. An error that it raises ends the run.
        """
        from indexer.cues.writing import Job, write

        return write(
            self._open, Job(agent, as_list(languages), limit, again), dry_run, progress or (lambda report: None)
        )

    def cues(self, id_or_topic: str | None = None) -> "list[PassageCues]":
        """The cues of a block, a topic or the note at a path, or else all."""
        from indexer.cues.commands import show

        with self._open.call() as call:
            return show(call, id_or_topic)

    def clear_cues(self, id_or_topic: str | None = None, *, only: Iterable[str] = ()) -> "CuesChanged":
        """Remove the cues of a block, a topic or the note at a path, or else all. With `only`, just these cues."""
        from indexer.cues.commands import clear

        with self._open.call() as call:
            return clear(call, id_or_topic, as_list(only))

    # Entries

    def add(
        self,
        type: str,
        content: str,
        source: str = "user",
        tags: Tags = (),
        source_url: str | None = None,
        context: str | None = None,
        *,
        topic: str | None = None,
        confidence: str | None = None,
        imported_from: str | None = None,
        happened: str | None = None,
        claim: Sequence[str] = (),
        rests_on: str | None = None,
        cites: Iterable[str] = (),
        cues: Tags = (),
    ) -> "Added":
        """Store an entry. A duplicate gives the one that is there. What it contradicts is in `conflicts`."""
        from indexer.entries.model import NewEntry
        from indexer.verify.adding import add

        new = NewEntry(
            type,
            content,
            source,
            tags,
            source_url,
            context,
            topic,
            confidence,
            imported_from,
            happened,
            claim,
            rests_on,
            cites,
            cues,
        )
        with self._open.call() as call:
            return add(call, new)

    def get(self, query: str, limit: int = 12, *, classes: Iterable[str] = ()) -> "list[Entry]":
        """The entries that match some words or tags, best first. They count as accessed."""
        from indexer.entries.queries import get

        with self._open.call() as call:
            return get(call, query, limit, classes)

    def list_entries(self, type: str | None = None, *, tag: str | None = None, retired: bool = False) -> "list[Entry]":
        """The entries, oldest first. With `retired`, also those that no longer hold."""
        from indexer.entries.queries import list_entries

        with self._open.call() as call:
            return list_entries(call, type, tag, retired)

    def update(self, id: str, field: str, value: str) -> "Added":
        """Change one field of an entry."""
        from indexer.entries.commands import update

        with self._open.call() as call:
            return update(call, id, field, value)

    def touch(self, id: str) -> "Entry":
        """Count an access to an entry."""
        from indexer.entries.queries import touch

        with self._open.call() as call:
            return touch(call, id)

    def success(self, id: str) -> "Added":
        """Note that an entry was applied with success. The third time makes it sure, and `replaced` is how it was."""
        from indexer.entries.commands import success

        with self._open.call() as call:
            return success(call, id)

    def supersede(self, old_id: str, new_id: str, reason: str = "") -> "Added":
        """Strike out an entry or a hand-written statement in favour of an entry. Returns that one."""
        from indexer.entries.commands import supersede

        with self._open.call() as call:
            return supersede(call, old_id, new_id, reason)

    def correct(self, id: str, right: str, reason: str = "", tags: Tags | None = None, *, cues: Tags = ()) -> "Added":
        """Store what is right, with the type and tags of what was wrong, and strike that out."""
        from indexer.entries.commands import correct

        with self._open.call() as call:
            return correct(call, id, right, reason, tags, cues)

    def forget(self, id: str) -> "Forgotten":
        """Leave only the id of an entry, and purge every copy that memidx made. This cannot be undone."""
        from indexer.forget.forgetting import forget

        return forget(self._open, id, self._answerer)

    def conflicts(self, content: str) -> "list[Entry]":
        """The entries and hand-written statements that this would contradict."""
        from indexer.entries.queries import conflicts

        with self._open.call() as call:
            return conflicts(call, content)

    def similar(self, content: str, threshold: float = 0.1) -> "list[Entry]":
        """The entries that are most like a text, each with its `score`."""
        from indexer.entries.queries import similar

        with self._open.call() as call:
            return similar(call, content, threshold)

    def extract(self, message: str, *, store: bool = False) -> "list[Added]":
        """What a message says that is worth remembering. Unless they are stored, the entries have no id."""
        from indexer.learn.extracting import extract

        with self._open.call() as call:
            return extract(call, message, store)

    def export(self) -> dict[str, Any]:
        """Every entry, the retired too, as data for `json.dump` and `import_entries`."""
        from indexer.imports.importing import export

        with self._open.call() as call:
            return export(call)

    def import_entries(
        self, path: PathLike, *, imported_from: str | None = None, skip_refused: bool = False
    ) -> "Imported":
        """Import an export, or Agent Brain's memory.db or memory.json. All or nothing, and twice equals once.

        With `imported_from` they are somebody else's, may be Markdown notes too, and are checked against your own.
        """
        from indexer.imports.importing import import_entries

        with self._open.call() as call:
            return import_entries(call, Path(path), imported_from, skip_refused)

    # Branches

    def timeline(self) -> "Timeline":
        """The history of the branch in use, from the origin to now."""
        from indexer.timeline.operations import timeline

        with self._open.call() as call:
            return timeline(call)

    def timeline_mermaid(self) -> str:
        """Every branch, with its forks, merges, relations and conflicts, as a Mermaid chart."""
        from indexer.timeline.operations import mermaid

        with self._open.call() as call:
            return mermaid(call)

    def fork(self, *branches: str, reason: str) -> "Entry":
        """Make branches from the one in use, which can go on too."""
        from indexer.timeline.operations import fork

        with self._open.call() as call:
            return fork(call, branches, reason)

    def merge(self, *branches: str, into: str, reason: str) -> "Added":
        """Give a new or existing branch these branches' entries, as second-hand. Those it distrusts are `conflicts`."""
        from indexer.timeline.operations import merge

        with self._open.call() as call:
            return merge(call, branches, into, reason)

    def check_timeline(self) -> "list[Fault]":
        """The places where a branch is not one unbroken chain of entries."""
        from indexer.timeline.operations import faults

        with self._open.call() as call:
            return faults(call)

    def mend_timeline(self) -> list[str]:
        """Join what two clones added to one branch. Returns those branches."""
        from indexer.timeline.operations import mend

        with self._open.call() as call:
            return mend(call)

    def audit(self, id: str | None = None) -> "list[LoggedChange]":
        """Every change to entries and branches, oldest first, or those to the entry whose id starts so."""
        from indexer.timeline.operations import audit

        with self._open.call() as call:
            return audit(call, id or "")

    # Verification and the cache

    def stage(
        self, type: str, content: str, *, session: str = DEFAULT_SESSION, turn: str = "", **details: Any
    ) -> "Staged":
        """Put an unchecked result into short-term memory. Nothing there is searched or recalled."""
        from indexer.verify.staging import stage

        with self._open.call() as call:
            return stage(call, session, turn, type, content, details)

    def staged(self, *, session: str = DEFAULT_SESSION, turn: str = "") -> "list[Staged]":
        """What this turn has in short-term memory."""
        from indexer.verify.staging import list_staged

        with self._open.call() as call:
            return list_staged(call, session, turn)

    def verify(self, *ids: str, session: str = DEFAULT_SESSION, turn: str = "") -> "list[Ruling]":
        """Put staged results to the gate, after what they cite. Without ids, all of this turn's."""
        from indexer.verify.staging import verify

        with self._open.call() as call:
            return verify(call, session, turn, ids)

    def end_turn(self, *, session: str = DEFAULT_SESSION, turn: str = "") -> "list[Ruling]":
        """Put the summaries and decisions to the gate, with what they cite. The rest expires."""
        from indexer.verify.staging import end_turn

        with self._open.call() as call:
            return end_turn(call, session, turn)

    def revalidate(self, *ids: str) -> "list[Rechecked]":
        """Re-check these entries at their sources, or else those that are due, nearly due or stale."""
        from indexer.cache.revalidating import revalidate

        return revalidate(self._open, self._cache_answerer(), list(ids))

    @property
    def cache(self) -> "Cache":
        """Tiers of cache for tool results, in this workspace's namespace."""
        from indexer.cache.cache import Cache

        with self._open.call():
            self._cache = self._cache or Cache(self._cache_answerer())
            return self._cache

    def _cache_answerer(self) -> "Answerer":
        from indexer.cache.answering import Answerer
        from indexer.cache.long_term import LongTermMemory

        with self._open.call():
            self._answerer = self._answerer or Answerer(LongTermMemory(self._open))
            return self._answerer

    # Recall by meaning

    def enable_semantic(self) -> "SemanticStatus":
        """Download the model if need be, and embed every block. This object then holds the model and keeps up."""
        from indexer.upkeep.semantic_switch import enable

        return enable(self._open, owner=self)

    def disable_semantic(self) -> None:
        """Switch recall by meaning off, and delete the vectors on this machine. The model stays in its own cache."""
        from indexer.semantic.switch import disable

        with self._open.call() as call:
            disable(call.root)

    def semantic_status(self) -> "SemanticStatus":
        """Whether recall by meaning is on, and how far the embedding has got."""
        from indexer.semantic.service import status

        with self._open.call() as call:
            return status(call.root, self._open.model_service)


def open_workspace_of(workspace: Workspace) -> OpenWorkspace:
    """What a `Workspace` has open. The code that serves hosts makes calls that the public API does not offer."""
    return workspace._open
