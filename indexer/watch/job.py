"""What the watcher may do unasked."""

import time
from contextlib import suppress

from indexer import clock
from indexer.adoption import LEFT, require_adopted, standing
from indexer.call import Core
from indexer.config import settings
from indexer.config.folders import state_folder
from indexer.entries.transaction import EntryTransaction
from indexer.notes.layout import TOPIC_FILE, Layout
from indexer.notes.record import MAIN
from indexer.notes.scan import scan, signature_of
from indexer.places import WATCHER_LOCK
from indexer.sync.plan import Moves
from indexer.watch.loop import Outcome, Survey

_QUIET_BEFORE_MOVE = 60.0  # Seconds. Text must not leave a file that someone is still editing.


class Background:
    def __init__(self, core: Core) -> None:
        self._core = core
        self.root = core.root
        self._evidence_due = float("inf")
        self.lock_file = state_folder(core.root) / WATCHER_LOCK
        with core.call():
            require_adopted(self.root)

    def _has_settings(self) -> bool:
        return (self.root / settings.FILE_NAME).exists()

    def survey(self) -> Survey:
        with self._core.call() as layout:
            seen: dict[str, object] = dict(scan(layout).files)
            one_in_each = {path.rpartition("/")[0]: path for path in seen}.values()
            folders = {layout.resolve(path).parent for path in one_in_each} | {self.root / layout.notes_folder}
            names = [settings.FILE_NAME, ".gitignore", *[TOPIC_FILE] * layout.settings.summary_in_index]
            seen["standing"] = standing(self.root)
            seen["evidence due"] = self._evidence_due <= clock.now() and self._evidence_due
            for path in (self.root / name for name in names):
                with suppress(FileNotFoundError):
                    seen[str(path)] = signature_of(path.stat())
            # The root may be a large repository, so it is watched in depth only where the notes lie in it.
            return Survey(seen, {**dict.fromkeys(map(str, folders), True), str(self.root): layout.kind == "flat"})

    def sync(self) -> tuple[Outcome, list[str], list[str]]:
        with self._core.call() as layout:
            return *self._sync(layout), list(self._core.warnings)

    def _sync(self, layout: Layout) -> tuple[Outcome, list[str]]:
        with self._core.writing(layout, wait=0) as files:
            journal = files.history.journal
            if standing(self.root) == LEFT:
                return Outcome.LEFT, []
            if files.git.working():
                return Outcome.AGAIN_SOON, []
            if not self._has_settings():
                return Outcome.DONE, []  # A branch from before the workspace was adopted.
            outcome, written = Outcome.AGAIN_LATER, []
            if not files.git.unfinished():
                moves: Moves = (
                    "if crowded" if self._is_quiet(files.memory_files) and not journal.moves_paused else "none"
                )
                with self._core.on_branch(MAIN):
                    rechecked = EntryTransaction(self._core, files).recheck_arrivals()
                report, plan = self._core.sync(files, moves)
                waits_to_move = plan.crowded and moves == "none" and not journal.moves_paused
                outcome, written = Outcome.AGAIN_LATER if waits_to_move else Outcome.DONE, rechecked + report.changed
        self._core.refresh(layout)
        self._evidence_due = float("inf")
        if self._core.index.read(layout, lambda view: any("expires" in r.fields for r in view.records.values())):
            from indexer.cache.revalidating import renew_local

            with self._core.on_branch(MAIN):
                self._evidence_due = renew_local(self._core, layout)
        return outcome, written

    def _is_quiet(self, paths: tuple[str, ...]) -> bool:
        times = [(self.root / path).stat().st_mtime for path in paths if (self.root / path).exists()]
        return time.time() - max(times, default=0) >= _QUIET_BEFORE_MOVE
