"""Bytes to text, with an honest account of how sure the reading is."""

import codecs
import re
from typing import NamedTuple

from indexer.errors import MemidxError

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# A detector needs about this many non-ASCII bytes to tell the East Asian encodings apart.
_ENOUGH_TO_DETECT = 16


class Decoded(NamedTuple):
    text: str
    encoding: str = "utf-8"
    mark: bytes = b""
    doubt: str = ""  # Why the reading is a guess. Such a file must not be rewritten.

    def encode(self, text: str) -> bytes:
        """Other text, saved the way that this was."""
        return self.mark + text.encode(self.encoding)


def decode(data: bytes) -> Decoded:
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    body = data[len(mark) :]
    if encoding != "utf-8":
        return _decode_wide(body, encoding, mark)
    if b"\0" in body:
        return Decoded(_decode_mixed(body), doubt="holds NUL bytes, as UTF-16 without a byte order mark does")
    try:
        return Decoded(body.decode("utf-8"), "utf-8", mark)
    except UnicodeDecodeError:
        text, guess = _decode_legacy(body)
        return Decoded(text, doubt=f"is not valid UTF-8 (read as {guess})")


def rewritable(path: str, data: bytes | None) -> Decoded:
    decoded = decode(data or b"")
    if decoded.doubt:
        raise MemidxError(f"{path}: {decoded.doubt}, so it is not rewritten. Save it as UTF-8 and try again.")
    return decoded


def _decode_wide(body: bytes, encoding: str, mark: bytes) -> Decoded:
    # A shell's >> appends UTF-8 whatever the file holds, and that tail would decode as CJK nonsense.
    head, newline, tail = body.rpartition("\n".encode(encoding))
    if newline and tail.endswith(b"\n") and b"\0" not in tail and not decode(tail).doubt:
        text = (head + newline).decode(encoding, "replace") + tail.decode("utf-8", "replace")
        return Decoded(text, doubt=f"is {encoding.upper()} with UTF-8 appended")
    try:
        return Decoded(body.decode(encoding), encoding, mark)
    except UnicodeDecodeError:
        return Decoded(body.decode(encoding, "replace"), doubt=f"is damaged {encoding.upper()}")


def _decode_mixed(body: bytes) -> str:
    """Windows PowerShell's >> appends UTF-16LE lines to a UTF-8 file."""
    if body.startswith(b"\0") and body.endswith(b"\0\n"):
        return body.decode("utf-16-be", "replace")
    pieces, position = [], 0
    while (first_nul := body.find(b"\0", position)) >= 0:
        start = max(position, body.rfind(b"\n", position, max(position, first_nul - 1)) + 1)
        end = body.find(b"\n\0", start)
        end = len(body) if end < 0 else end + 2
        line = body[start:end]
        is_wide = len(line) % 2 == 0 and b"\0\0\0" not in line and (line.endswith(b"\n\0") or line.count(0) > 1)
        pieces.append(_decode_narrow(body[position:start]))
        pieces.append(line.decode("utf-16-le", "replace") if is_wide else _decode_narrow(line))
        position = end
    return "".join([*pieces, _decode_narrow(body[position:])]).replace("\0", "").replace("\ufeff", "")


def _decode_narrow(body: bytes) -> str:
    try:
        return body.decode("utf-8")
    except UnicodeDecodeError:
        return _decode_legacy(body)[0]


def _decode_legacy(body: bytes) -> tuple[str, str]:
    """Line by line, since it is often one program among several that writes the old encoding."""
    lines = body.splitlines(keepends=True)
    odd = b"".join(line for line in lines if _stray_bytes(line))
    valid = odd.decode("utf-8", "ignore")
    only_strays = len(valid) - len(valid.encode("ascii", "ignore")) > _stray_bytes(odd)
    guess = "cp1252" if only_strays else _guess(odd)
    return "".join(_decode_line(line, guess) for line in lines), guess


def _stray_bytes(data: bytes) -> int:
    return len(data) - len(data.decode("utf-8", "ignore").encode("utf-8"))


def _decode_line(line: bytes, guess: str) -> str:
    if not _stray_bytes(line):
        return line.decode("utf-8")
    if guess != "cp1252":
        return line.decode(guess, "replace")
    escaped = line.decode("utf-8", "surrogateescape")
    return re.sub("[\udc80-\udcff]", lambda bad: bytes([ord(bad[0]) - 0xDC00]).decode(guess, "replace"), escaped)


def _guess(body: bytes) -> str:
    import chardet

    high = sum(byte > 127 for byte in body[:100_000])
    if high < _ENOUGH_TO_DETECT:
        for encoding in ("gb18030", "cp950"):
            if _reads_as_chinese(body, encoding):
                return encoding
        if not re.search(rb"[\x80-\xff]{3}", body):
            return "cp1252"
    guess = (chardet.detect(body[:100_000])["encoding"] or "cp1252").lower()
    try:
        codecs.lookup(guess)
    except LookupError:
        return "cp1252"
    return {"big5": "cp950", "ascii": "cp1252"}.get(guess, guess)


def _reads_as_chinese(body: bytes, encoding: str) -> bool:
    """Big5 decodes as GB18030 without an error, but not into real words."""
    from indexer.text.chinese import simplify
    from indexer.text.frequency import RAREST, zipf
    from indexer.text.terms import bigrams

    text = body.decode(encoding, "replace")
    pairs = [pair for run in re.findall(r"[^\x00-\x7f]+", simplify(text)) for pair in bigrams(run)]
    return "\ufffd" not in text and any(zipf(pair, "zh") > RAREST for pair in pairs)
