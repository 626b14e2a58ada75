"""Bytes to text, and back in the same encoding.

A file is UTF-8 unless its first bytes show UTF-16 or UTF-32. Legacy encodings are not guessed: the detectors take some
clean UTF-8 for something else, and loading one would slow every command.
"""

import codecs
from json import detect_encoding
from typing import NamedTuple

from indexer.errors import MemidxError

UNREADABLE = "\ufffd"  # Stands in the text for bytes that are not valid in its encoding.


class Decoded(NamedTuple):
    text: str
    encoding: str = "utf-8"
    mark: str = ""  # The byte order mark, if the codec does not write it by itself.
    doubt: str = ""  # Why the text may be misread. Such a file must not be rewritten.

    def encode(self, text: str) -> bytes:
        """Other text, saved the way that this was."""
        return (self.mark + text).encode(self.encoding)


def decode(data: bytes) -> Decoded:
    encoding: str = detect_encoding(data)  # It looks only at the first four bytes, so it serves any text.
    mark = ""
    if encoding in ("utf-16", "utf-32"):
        # These two codecs write in the machine's byte order, and a rewrite must keep the file's.
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
        mark = "\ufeff"
    text = data.decode(encoding, "replace").removeprefix(mark)
    decoded = Decoded(text, encoding, mark)
    if not mark and b"\0" in data:
        # A NUL between the letters of "password" would hide it from the secret screen, but not from a reader.
        return Decoded(text.replace("\0", ""), doubt="holds NUL bytes, as UTF-16 without a byte order mark does")
    if encoding == "utf-16-le" and data.endswith(b"\n"):
        # A shell's >> appends UTF-8 whatever the file holds. That can be valid UTF-16 too: CJK nonsense, which the
        # secret screen cannot see into.
        return Decoded(text[: text.rfind("\n") + 1] + UNREADABLE, doubt="is UTF-16 with UTF-8 appended")
    if decoded.encode(text) != data:
        return Decoded(text, doubt=f"is not valid {encoding.removesuffix('-sig').upper()}")
    return decoded


def rewritable(path: str, data: bytes | None) -> Decoded:
    """A file that is about to be changed, decoded. Raises if writing it back could damage its text."""
    decoded = decode(data or b"")
    if decoded.doubt:
        raise MemidxError(f"{path}: {decoded.doubt}, so it is not rewritten. Save it as UTF-8 and try again.")
    return decoded
