"""A mute holds hashes of the text that it covers. Once that text is forgotten, they would confirm a guess at it."""

from indexer.config.decisions import MUTE, UNMUTE, Decision, Mute
from indexer.recall.muting import ANCHOR_LENGTH, BLOCK, LOCAL, local_file, mute_for, spelled_out, target_of
from indexer.search.view import View
from indexer.storage import own_files


class MuteHashes:
    """The mutes that a `forget` touches. Make it before the notes change, and call `renew` afterwards."""

    def __init__(self, view: View, decisions: tuple[Decision, ...]) -> None:
        self._twins_before = {row.twin for row in view.live.values()}
        # Also those that were taken back, whose lines are still in the file.
        self._mutes = {Mute(one.topic, one.detail) for one in decisions if one.action in (MUTE, UNMUTE)}
        targets = {mute: target_of(view, mute) for mute in self._mutes}
        self._block_twins = {
            mute: view.live[target.numbers[0]].twin
            for mute, target in targets.items()
            if target and target.kind == BLOCK
        }
        self._new_details: dict[Mute, str | None] = {}  # None for a line that has to go.
        self._new_local_mutes: dict[str, Mute | None] = {}  # By token.

    def renew(self, view: View) -> None:
        """Work out each mute without the text that is gone. Nothing is written."""
        gone = self._twins_before - {row.twin for row in view.live.values()}
        for mute in self._mutes:
            own = spelled_out(mute)
            if own is None:
                continue
            renewed = self._renewed(view, own, self._block_twins.get(mute), gone)
            if renewed == own:
                continue
            if mute.detail == LOCAL:
                self._new_local_mutes[mute.name] = renewed
            if renewed is None:
                self._new_details[mute] = None
            elif mute.detail != LOCAL:
                self._new_details[mute] = renewed.detail

    def save_local_mutes(self) -> None:
        """Rewrite the renewed mutes that are kept on this machine alone."""
        for token, mute in self._new_local_mutes.items():
            if mute is None:
                local_file(token).unlink()
            else:
                own_files.save_record(local_file(token), mute._asdict(), durable=True)

    @staticmethod
    def _renewed(view: View, mute: Mute, block_twin: str | None, gone: set[str]) -> Mute | None:
        if block_twin is None:
            anchors_gone = {twin[:ANCHOR_LENGTH] for twin in gone}
            return mute._replace(detail=" ".join(mark for mark in mute.detail.split() if mark not in anchors_gone))
        if block_twin not in gone:
            return mute
        rest_of_block = target_of(view, mute)
        return mute_for(view, rest_of_block) if rest_of_block else None

    def renewed_decision(self, decision: Decision) -> Decision | None:
        """A decision without the hashes of what is gone, or None for a mute of nothing else."""
        if decision.action not in (MUTE, UNMUTE):
            return decision
        detail = self._new_details.get(Mute(decision.topic, decision.detail), decision.detail)
        return None if detail is None else decision._replace(detail=detail)
