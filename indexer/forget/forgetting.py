"""`forget` from end to end: the entry, and then every copy of it."""

from functools import partial

from indexer.cache.answering import Answerer
from indexer.call import Call, OpenWorkspace, read_only
from indexer.config import settings
from indexer.entries import changes
from indexer.entries.finding import duplicate
from indexer.entries.model import Forgotten
from indexer.entries.reader import StoredEntry, reader_of
from indexer.entries.transaction import transaction
from indexer.errors import MemidxError, describe
from indexer.forget.forgotten_text import ForgottenText
from indexer.forget.purges import Forgetting, learn_earlier_wordings
from indexer.forget.stores import STORES
from indexer.learn import inbox
from indexer.notes.layout import INDEX_FILE, load_layout
from indexer.notes.record import FORGOTTEN, Record
from indexer.review.applying import apply
from indexer.review.model import RECONCILE, Applied
from indexer.review.mute_hashes import MuteHashes
from indexer.sync.cue_files import purge_cues
from indexer.sync.refreshing import tidy_turn_state
from indexer.text.encoding import decode, rewritable


def forget(workspace: OpenWorkspace, name: str, answerer: Answerer | None) -> Forgotten:
    """Forget an entry or a hand-written statement. The inbox is paused meanwhile, as it could bring the text back."""
    with inbox.paused(workspace.root), workspace.call() as call:
        return _forget(call, name, answerer)


def _forget(call: Call, name: str, answerer: Answerer | None) -> Forgotten:
    with transaction(call) as tx:
        files = tx.files
        stored, mute_hashes = _before_forgetting(call, name)
        record = stored.written
        # First, since afterwards nothing tells which block it stood in. A cue can give a text away in other words.
        tx.changed_files += purge_cues(call, stored.row.cue_lines.split(), drop_unplaced=True)
        kept_id = tx.change_for_good("forget", changes.forget, name).id
        files.history.journal.last_forget = files.history.journal.last_step
        _renew_mutes(call, mute_hashes)
        text = ForgottenText(kept_id, tx.removed_texts, mute_hashes)
        files.writer.edit(settings.FILE_NAME, partial(_with_cleaned_decisions, text))
        call.layout = load_layout(call.root)
        try:
            tx.sync_or_fail()
        except (OSError, MemidxError) as error:
            raise MemidxError(
                f"{describe(error)} The text has left its file, but copies remain. Then run `memidx forget {kept_id}`."
            ) from error
        if files.git.unfinished():
            call.warn(f"{INDEX_FILE}: may list a word of it until git's work is finished. Run `memidx sync` then.")
        tidy_turn_state(call)
        forgetting = Forgetting(call, text, record.namespace or call.scope.namespace, mute_hashes, answerer)
        learn_earlier_wordings(forgetting)
        for store in STORES:
            store.purge(forgetting)
        changed_files = list(dict.fromkeys(tx.changed_files))
        return Forgotten(kept_id, changed_files, files.git.folder is not None, _places_of_copies(call, text))


def apply_review_and_purge(
    workspace: OpenWorkspace, ids: list[str] | None, dismiss: list[str], commit: bool, answerer: Answerer | None
) -> Applied:
    """Apply a review, and purge the entries that it has reconciled as forgotten in another clone."""
    with inbox.paused(workspace.root), workspace.call() as call:
        applied = apply(call, ids, dismiss, commit)
        for proposal in applied.applied:
            if proposal.action == RECONCILE:
                stored = reader_of(call).find(proposal.detail)
                if stored and stored.record.status == FORGOTTEN:
                    _forget(call, proposal.detail, answerer)
        return applied


@read_only
def _before_forgetting(call: Call, name: str) -> tuple[StoredEntry, MuteHashes]:
    reader = reader_of(call)
    return changes.pick(reader, name, None), MuteHashes(reader.view, call.layout.settings.review)


@read_only
def _renew_mutes(call: Call, mute_hashes: MuteHashes) -> None:
    mute_hashes.renew(call.view())


@read_only
def _places_of_copies(call: Call, text: ForgottenText) -> list[str]:
    """Where the user's notes still say the same. That is theirs to delete."""
    reader = reader_of(call)
    twins = (duplicate(reader, Record.new(wording)) for wording in sorted(text.texts))
    return sorted({f"{twin.row.path}:{twin.row.start_line}" for twin in twins if twin})


def _with_cleaned_decisions(forgotten: ForgottenText, data: bytes | None) -> bytes | None:
    text = decode(data or b"").text
    cleaned = forgotten.with_cleaned_decisions(text)
    return data if cleaned == text else rewritable(settings.FILE_NAME, data).encode(cleaned)
