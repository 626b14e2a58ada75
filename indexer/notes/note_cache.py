"""The parsed notes of a workspace, read again only when they change."""

from hashlib import blake2b
from typing import NamedTuple

from indexer.config.settings import Parsing
from indexer.errors import MemidxError, describe
from indexer.notes.layout import INDEX_FILE, Layout
from indexer.notes.model import Note
from indexer.notes.parse import Cuts, parse_note
from indexer.notes.scan import Scan, Signature, is_settled, line_sums
from indexer.reading import read_within
from indexer.text.encoding import decode


class Loaded(NamedTuple):
    signature: Signature | None  # None while the signature cannot be trusted to show the next change.
    digest: str
    note: Note
    line_sums: bytes = b""


class NoteCache:
    def __init__(self) -> None:
        self._loaded: dict[str, Loaded] = {}
        self._cuts: dict[str, Cuts] = {}
        self._parsing: Parsing | None = None
        self.keywords: dict[str, list[str]] = {}  # Of the topics in the last index, by a hash of their text.
        self.on_disk: dict[str, Loaded] | None = None  # What `sync/saved_notes.py` has last read or written.

    def _follow(self, layout: Layout) -> None:
        if self._parsing != layout.settings.parsing:
            self._loaded, self._cuts, self._parsing = {}, {}, layout.settings.parsing

    def take_over(self, layout: Layout, earlier: dict[str, Loaded]) -> None:
        """Use what another process has parsed with these settings, for as long as the files are unchanged."""
        self._follow(layout)
        self._loaded = earlier | self._loaded

    def load(self, layout: Layout, path: str, signature: Signature) -> Loaded:
        self._follow(layout)
        known = self._loaded.get(path)
        if known and known.signature == signature:
            return known
        trusted = signature if is_settled(signature) else None
        try:
            data = read_within(layout.resolve(path))
        except FileNotFoundError:
            return Loaded(None, "", Note(path))
        except (OSError, MemidxError) as error:
            is_transient = isinstance(error, OSError) and not isinstance(error, PermissionError)
            if is_transient and path in (INDEX_FILE, layout.content_file):
                raise MemidxError(describe(error)) from error  # Or it would look as if all its topics were gone.
            cause = getattr(error, "strerror", error)
            warning = f"{path}: cannot be read ({cause}); skipped. Check its permissions."
            # Only a change of permissions changes the signature. Any other trouble may pass by itself.
            kept_signature = trusted if isinstance(error, PermissionError) else None
            return Loaded(kept_signature, "unreadable", Note(path, warnings=[warning]))
        digest = blake2b(data, digest_size=16).hexdigest()
        note = known.note if known and known.digest == digest else self.parse(layout, path, data)
        self._loaded[path] = Loaded(trusted, digest, note, line_sums(data))
        return self._loaded[path]

    def parse(self, layout: Layout, path: str, data: bytes) -> Note:
        decoded = decode(data)
        cuts = self._cuts.setdefault(path, {}) if self._parsing == layout.settings.parsing else None
        settings = layout.settings
        note = parse_note(path, decoded.text, settings.block_chars, cuts, bool(decoded.doubt), settings.language)
        if decoded.doubt and not note.private:
            note.warnings.append(f"{path}: {decoded.doubt}; it is searched but never rewritten. Save it as UTF-8.")
        return note

    def notes(self, layout: Layout, found: Scan) -> dict[str, Note]:
        self.forget_all_but(found)
        return {path: self.load(layout, path, signature).note for path, signature in sorted(found.files.items())}

    def loaded(self) -> dict[str, Loaded]:
        return self._loaded

    def forget_all_but(self, found: Scan) -> None:
        for path in (self._loaded.keys() | self._cuts.keys()) - found.files.keys():
            self._loaded.pop(path, None)
            self._cuts.pop(path, None)
