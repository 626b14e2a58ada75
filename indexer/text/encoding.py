"""Bytes to text by charset-normalizer, and back in the same encoding."""

import codecs
from typing import NamedTuple

from indexer.errors import MemidxError

UNREADABLE = "\ufffd"  # Stands in the text for bytes that are not valid in its encoding.
_MARK = "\ufeff"
# Windows-1252 is not among them, as nearly any bytes are valid in it: damaged Chinese would pass for French.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp950", "gb18030", "cp932"]
_MOST_CHAOS = 0.1  # The library's measure of how much of a reading is nonsense.


class Decoded(NamedTuple):
    text: str
    encoding: str = "utf-8"
    mark: str = ""  # The byte order mark, if the file has one.
    doubt: str = ""  # Why the text may be misread. Such a file must not be rewritten.

    def encode(self, text: str) -> bytes:
        """Other text, saved the way that this was."""
        return (self.mark + text).encode(self.encoding)


def decode(data: bytes) -> Decoded:
    """A file's text. Only UTF-8, and UTF-16 or UTF-32 with a byte order mark, are read without doubt."""
    from charset_normalizer import from_bytes

    # With no threshold, since valid UTF-8 is right however odd its text looks.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    for reading in readings:
        if "utf_8" in reading.could_be_from_charset:
            return _checked(data, Decoded(str(reading), mark=_MARK if reading.bom else ""))
        if reading.bom and reading.encoding in ("utf_16", "utf_32"):
            # Those two codecs write in the machine's byte order, and a rewrite must keep the file's.
            order = "le" if data.startswith(codecs.BOM_UTF16_LE) else "be"
            return _checked(data, Decoded(str(reading), f"{reading.encoding}_{order}", _MARK))
    # A guess counts only if it is clear. Damaged UTF-8 is better read as what it is.
    likely = [reading for reading in readings if {"Chinese", "Japanese"} & set(reading.languages)]
    possible = [reading for reading in readings if reading.chaos <= _MOST_CHAOS]
    if likely or len(possible) == 1:
        guess = (likely or possible)[0]
        return _checked(data, Decoded(str(guess), doubt=f"is not valid UTF-8 (read as {guess.encoding})"))
    return _checked(data, Decoded(data.decode("utf-8-sig", "replace"), doubt="is not valid UTF-8"))


def _checked(data: bytes, decoded: Decoded) -> Decoded:
    """A reading, with a doubt if the file holds two encodings or would not be written back as it is."""
    text = decoded.text
    if decoded.encoding == "utf-8" and "\0" in text:
        # A NUL between the letters of "password" would hide it from the secret screen, but not from a reader.
        return Decoded(text.replace("\0", ""), doubt="holds NUL bytes, as UTF-16 without a byte order mark does")
    if data.endswith(b"\n") and not text.endswith("\n"):
        # A shell's >> appends UTF-8 whatever the file holds. That can be valid UTF-16 too: CJK nonsense, which the
        # secret screen cannot see into.
        return Decoded(text[: text.rfind("\n") + 1] + UNREADABLE, doubt="has UTF-8 appended to another encoding")
    if not decoded.doubt and decoded.encode(text) != data:
        return Decoded(text, doubt="would not be written back as the same bytes")
    return decoded


def rewritable(path: str, data: bytes | None) -> Decoded:
    """A file that is about to be changed, decoded. Raises if writing it back could damage its text."""
    decoded = decode(data or b"")
    if decoded.doubt:
        raise MemidxError(f"{path}: {decoded.doubt}, so it is not rewritten. Save it as UTF-8 and try again.")
    return decoded
