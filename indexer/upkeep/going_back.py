"""`restore` and `eject` as commands. `undo` is in `entries/undo.py`, as it has to keep the audit log."""

from indexer.adoption import has_left, has_settings
from indexer.call import Call
from indexer.semantic import switch
from indexer.sync import eject as ejecting
from indexer.sync import losses
from indexer.sync.eject import EjectReport
from indexer.sync.losses import Loss
from indexer.sync.refreshing import sync_index


def restore(call: Call, snapshot: int | None, dry_run: bool, dismiss: bool) -> list[Loss]:
    with call.writing() as files:
        losses.take_snapshots(files)
        lost = losses.open_losses(files) if dismiss and snapshot is None else losses.to_restore(files, snapshot)
        if dry_run:
            return lost
        if lost and dismiss:
            losses.settle(files, lost)
        elif lost:
            losses.restore(files, lost)
        # Also with nothing lost: this may be the second try of a restore that got no further.
        if not dismiss and not has_left(call.root) and (lost or has_settings(call.root)):
            sync_index(call)
        return lost


def eject(call: Call) -> EjectReport:
    with call.writing() as files:
        report = ejecting.eject(files)
        call.workspace.index.discard()
        switch.disable(call.root)
        call.warn(*report.warnings)
        return report
