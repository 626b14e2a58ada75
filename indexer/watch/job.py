"""The watcher's job: which files it looks at, and the sync that it may run without being asked."""

import time
from contextlib import suppress
from math import inf

from indexer import clock
from indexer.adoption import adoption_of, has_left, has_settings, require_settings
from indexer.call import Call, OpenWorkspace
from indexer.config import settings
from indexer.config.folders import state_folder
from indexer.entries.transaction import EntryTransaction
from indexer.notes.layout import TOPIC_FILE
from indexer.notes.record import MAIN
from indexer.notes.scan import scan, signature_of
from indexer.places import WATCHER_LOCK
from indexer.sync.refreshing import sync_index, tidy_turn_state
from indexer.sync.stashes import hold_index_for_stash
from indexer.watch.loop import NextSync, Survey
from indexer.workspace_files import WorkspaceFiles

_QUIET_BEFORE_MOVE = 60.0  # Seconds. Text must not leave a file that someone is still editing.


class SyncJob:
    def __init__(self, workspace: OpenWorkspace) -> None:
        self._workspace = workspace
        self.root = workspace.root
        self._evidence_due = inf  # When the evidence of some entry next has to be renewed.
        self.lock_file = state_folder(self.root) / WATCHER_LOCK
        with workspace.call():
            require_settings(self.root)

    def survey(self) -> Survey:
        with self._workspace.call() as call:
            layout = call.layout
            found = scan(layout)
            fingerprint: dict[str, object] = dict(found.files)
            one_note_per_folder = {path.rpartition("/")[0]: path for path in fingerprint}.values()
            folders = {layout.resolve(path).parent for path in one_note_per_folder}
            folders.add(self.root / layout.notes_folder)
            fingerprint.update(found.cue_files)
            fingerprint["adoption"] = adoption_of(self.root)
            fingerprint["evidence due"] = self._evidence_due if self._evidence_due <= clock.now() else None
            names = [settings.FILE_NAME, ".gitignore"]
            if layout.settings.summary_in_index:
                names.append(TOPIC_FILE)
            for name in names:
                path = self.root / name
                with suppress(FileNotFoundError):
                    fingerprint[str(path)] = signature_of(path.stat())
            # The root may be a large repository, so it is watched in depth only where the notes lie in it.
            in_depth = {**dict.fromkeys(map(str, folders), True), str(self.root): layout.kind == "flat"}
            return Survey(fingerprint, in_depth)

    def sync(self) -> tuple[NextSync, list[str], list[str]]:
        with self._workspace.call() as call:
            outcome, written = self._sync(call)
            return outcome, written, list(self._workspace.warnings)

    def _sync(self, call: Call) -> tuple[NextSync, list[str]]:
        with call.writing(wait=0) as files:
            if has_left(self.root):
                return NextSync.LEFT, []
            if files.git.working():
                return NextSync.AGAIN_SOON, []
            if not has_settings(self.root):
                return NextSync.DONE, []  # A git branch from before `init`.
            outcome, written = self._sync_index(call, files)
        tidy_turn_state(call)
        self._renew_evidence(call)
        return outcome, written

    def _sync_index(self, call: Call, files: WorkspaceFiles) -> tuple[NextSync, list[str]]:
        if files.git.unfinished():
            return NextSync.AGAIN_LATER, []
        if hold_index_for_stash(call, files):
            return NextSync.AFTER_STASH, []
        may_move = not files.history.journal.moves_paused
        is_quiet = self._is_quiet(files.memory_files)
        with call.on_branch(MAIN):
            rechecked = EntryTransaction(call, files).recheck_arrivals()
        report, plan = sync_index(call, "if crowded" if may_move and is_quiet else "none")
        waits_to_move = plan.crowded and may_move and not is_quiet
        outcome = NextSync.AGAIN_LATER if waits_to_move else NextSync.DONE
        return outcome, rechecked + report.changed

    def _renew_evidence(self, call: Call) -> None:
        self._evidence_due = inf
        if any(record.expires_at for record in call.main_view().records.values()):
            from indexer.cache.revalidating import renew_file_evidence

            with call.on_branch(MAIN):
                self._evidence_due = renew_file_evidence(call)

    def _is_quiet(self, paths: tuple[str, ...]) -> bool:
        times = [(self.root / path).stat().st_mtime for path in paths if (self.root / path).exists()]
        return time.time() - max(times, default=0) >= _QUIET_BEFORE_MOVE
