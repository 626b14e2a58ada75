"""Values that follow text which could not be read, and which may thus have said "password"."""

import re
from collections.abc import Iterator

from indexer.text.encoding import UNREADABLE
from indexer.text.secrets.shapes import Span

# Compiled on first use, since few texts need them. A value may also stand indented below its label, or in a table.
AFTER_UNREADABLE = rf"{UNREADABLE}.*(?:\n[ \t|].*)*"
AFTER_NON_ASCII = r"[^\0-\x7f].*(?:\n[ \t|].*)*"
_PROSE_OR_VALUE = (
    r"(?P<prose><!-- memidx [^<]*?-->|\]\([^()\s]*\)"  # An entry's fields, and a link's target.
    r"|[A-Za-z']++,?(?= [a-z])"  # A word before another, or after one that is not the "is" of a label.
    r"|(?<=[a-z]{2} )(?:(?<! is )|(?<=[a-z]{2} is ))[A-Za-z']++[.,;:!?]?(?![!-~]))"
    r"|\"[^\"\n]{3,200}\"|`[^`\n]{3,200}`|[!-~]{3,}"
)


def values_in(text: str, doubtful: str) -> Iterator[Span]:
    """All but running prose, wherever the pattern `doubtful` matches."""
    for stretch in re.finditer(doubtful, text):
        for found in re.compile(_PROSE_OR_VALUE).finditer(text, *stretch.span()):
            if not found["prose"] and any(map(str.isalnum, found[0])):
                yield found.span()
