"""Works out which language a folder's notes are in, for the words that memidx writes among them."""

import os
import re
from contextlib import suppress
from dataclasses import replace

from indexer.config import settings
from indexer.errors import MemidxError
from indexer.notes.layout import INDEX_FILE, Layout
from indexer.notes.scan import scan
from indexer.reading import read_within
from indexer.text.chinese import simplify
from indexer.text.encoding import decode
from indexer.text.spans import COMMENT, FENCED, without_spans
from indexer.text.terms import HAN, KANA

_READ_OF_INDEX, _READ_OF_A_NOTE = 20_000, 2000  # Characters.
_NOTES_READ = 20
# These are English whatever their author speaks: code, the keys of front matter, and names of files and addresses.
_NOT_PROSE = re.compile(r"`[^`\n]*`|^[a-z_]+:|(?<![!-~])[!-~]*[A-Za-z][./_][A-Za-z][!-~]*", re.MULTILINE)


def with_language(layout: Layout) -> Layout:
    """The layout, with the language of MEMORY.md, or else of the notes, if the workspace has no settings yet."""
    if (layout.root / settings.FILE_NAME).exists() or not layout.root.is_dir():
        return layout
    index = _prose(layout, INDEX_FILE, _READ_OF_INDEX)
    language = _language_of(index)
    if language == "en":
        paths = sorted(scan(layout).files.keys() - {INDEX_FILE})
        spread = paths[:: 1 + len(paths) // _NOTES_READ]
        text = "\n".join([index, *(_prose(layout, path, _READ_OF_A_NOTE) for path in spread)])
        language = _language_of(text) if text.strip() else _language_of_the_system()
    return replace(layout, settings=replace(layout.settings, language=language))


def _language_of_the_system() -> str:
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if not name.startswith("zh"):
        return "en"
    return "zh-Hant" if re.search("TW|HK|MO|Hant", name) else "zh-Hans"


def _prose(layout: Layout, path: str, length: int) -> str:
    with suppress(OSError, MemidxError):  # The sync that follows reports a file that cannot be read.
        text = decode(read_within(layout.resolve(path))).text[:length]
        return _NOT_PROSE.sub(" ", without_spans(text, FENCED, COMMENT))
    return ""


def _language_of(text: str) -> str:
    """Chinese prose borrows many English terms, so it is enough that its characters outnumber the Latin words."""
    han, kana, latin_words = (len(re.findall(unit, text)) for unit in (f"[{HAN}]", f"[{KANA}]", "[A-Za-z]{2,}"))
    if han <= latin_words or han <= kana * 5:
        return "en"
    traditional = sum(written != folded for written, folded in zip(text, simplify(text), strict=True))
    return "zh-Hant" if traditional > han / 20 else "zh-Hans"
