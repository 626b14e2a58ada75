"""The review's steps, each under the workspace lock."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

from indexer import clock
from indexer.adoption import require_adopted
from indexer.call import Core
from indexer.config.decisions import PIN, UNPIN, Decision, decided
from indexer.entries.draft import Draft
from indexer.entries.reader import EntryReader
from indexer.entries.transaction import EntryTransaction
from indexer.errors import MemidxError, within_length
from indexer.forget.forgetting import forget
from indexer.learn import inbox
from indexer.notes.record import FORGOTTEN
from indexer.review import applying, mutes, open_review, page, replaying
from indexer.review.context import ReviewContext
from indexer.review.model import RECONCILE, Applied, Review
from indexer.review.why import Why, explain
from indexer.search.lookup import suggestion
from indexer.storage import own_files
from indexer.text.size import well_formed
from indexer.transcripts.turns import read_turns

T = TypeVar("T")


def _on_bench(core: Core, use: Callable[[ReviewContext], T]) -> T:
    with core.call() as layout:
        require_adopted(core.root)
        core.refresh(layout)  # Before the lock: a first index can take long.
        with core.writing(layout) as files:
            return core.ledger(
                layout, lambda ledger: use(ReviewContext(files, ledger, core.book_of(layout, ledger.view)))
            )


def review(core: Core, html: Path | None) -> Review:
    def offer(context: ReviewContext) -> Review:
        result = open_review.offer(context)
        if html is not None:
            if html.suffix.lower() not in (".html", ".htm"):
                raise MemidxError(f"{html}: would be overwritten with a web page. Give a name that ends in .html.")
            own_files.replace(html, page.render(context, result).encode())
        return result

    if inbox.waiting(core.root):
        inbox.read_all(core)
    return _on_bench(core, offer)


def apply(core: Core, accept: list[str] | None, dismiss: list[str], commit: bool) -> Applied:
    def applied(context: ReviewContext) -> Applied:
        desk = EntryTransaction(core, context.files)

        def change(scope: tuple[str, str], plan: Callable[[EntryReader, Draft], object]) -> None:
            with core.on_branch(*scope):
                desk.change("review", plan)

        result = applying.apply(context, accept, dismiss, commit, lambda: core.sync(context.files, "none"), change)
        for name in (proposal.detail for proposal in result.applied if proposal.action == RECONCILE):
            if (stored := context.reader.find(name)) and stored.record.status == FORGOTTEN:
                forget(EntryTransaction(core, context.files), name)
        return result

    with inbox.paused(core.root):
        result = _on_bench(core, applied)
    core.warn(*(f"{path}: had uncommitted edits, which are in the commit too." for path in result.also_committed))
    return result


def pin(core: Core, name: str | None, remove: bool) -> list[str]:
    def decide(context: ReviewContext) -> list[str]:
        files, pinned = context.files, context.decided.pinned
        topic = name if name in pinned else context.view.topic_named(name or "")
        if name is not None and topic is None:
            raise MemidxError(f"No topic is called {name!r}.{suggestion(context.view, name)} Try `memidx search`.")
        if topic is not None and not remove and topic not in context.topics:
            core.warn(f"{topic}: has no index line to keep, as it is in MEMORY.md itself or in a git-ignored note.")
        elif topic is not None and (topic in pinned) == remove:
            with files.history.operation("pin", (topic, remove)):
                applying.record(files, [(Decision(clock.stamp(), UNPIN if remove else PIN, topic), "")])
                core.sync(files, "none")
        return sorted(decided(files.layout.settings.review).pinned)

    return _on_bench(core, decide)


def mute(core: Core, name: str | None, remove: bool) -> list[mutes.Muted]:
    with core.call() as layout:
        files = core.reading(layout)
        if name is not None:
            require_adopted(core.root)
            name = well_formed(within_length("name", name))
            core.refresh(layout)  # Before the lock: a first index can take long.
            with core.writing(layout) as files:
                decisions = core.read(layout, partial(mutes.unmuting if remove else mutes.muting, files, name=name))
                mutes.decide(files, decisions)
        core.warn(*core.read(layout, partial(mutes.lapsed, files)))
        return core.read(layout, partial(mutes.muted, files))


def why(core: Core, session: str | None, whole_session: bool) -> Why:
    with core.call() as layout:
        return core.read(layout, lambda view: explain(core.store(layout), view, session, whole_session))


def replay(core: Core, paths: Iterable[Path]) -> replaying.Replayed:
    with core.call() as layout:
        turns = [turn for path in paths for turn in read_turns(path, core.warn)]
        if not turns:
            raise MemidxError(" ".join(core.warnings) or "Name at least one transcript.")
        return core.read(layout, lambda view: replaying.replay(core.store(layout), view, turns))
