"""A mute holds hashes of the text that it covers. Once that text is forgotten, they would confirm a guess at it."""

import json
import re

from indexer.config.decisions import MUTE, UNMUTE, Decision, Mute
from indexer.recall.muting import ANCHOR_LENGTH, BLOCK, LOCAL, local_file, mute_for, spelled_out, target_of
from indexer.search.view import View
from indexer.storage import own_files

_MUTE_LINE = re.compile(
    r'^review\.".*action = "(?:un)?mute", topic = (?P<name>"(?:[^"\\\n]|\\.)*"), detail = "(?P<detail>[\w -]*)".*\n?',
    re.MULTILINE,
)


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
        self._new_details: dict[tuple[str, str], str | None] = {}  # None for a line that has to go.
        self._new_local_mutes: dict[str, Mute | None] = {}  # By token.

    def renew(self, view: View) -> None:
        """Work out each mute without the text that is gone. Nothing is written."""
        gone = self._twins_before - {row.twin for row in view.live.values()}
        for mute in self._mutes:
            own = spelled_out(mute)
            if own is None or (renewed := self._renewed(view, own, self._block_twins.get(mute), gone)) == own:
                continue
            as_written = json.dumps(mute.name, ensure_ascii=False), mute.detail
            if mute.detail == LOCAL:
                self._new_local_mutes[mute.name] = renewed
            if renewed is None:
                self._new_details[as_written] = None
            elif mute.detail != LOCAL:
                self._new_details[as_written] = renewed.detail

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

    def cleaned(self, settings_text: str) -> str:
        """memidx.toml, or a saved copy of it, with the renewed mutes."""

        def renewed_line(line: re.Match[str]) -> str:
            detail = self._new_details.get((line["name"], line["detail"]), line["detail"])
            if detail is None:
                return ""
            return line[0].replace(f'detail = "{line["detail"]}"', f'detail = "{detail}"')

        return _MUTE_LINE.sub(renewed_line, settings_text)
