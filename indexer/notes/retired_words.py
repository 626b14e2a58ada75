"""The words that label text as withdrawn. Kept apart from their patterns, which most recalls need not compile."""

WITHDRAWN = (
    *("superseded", "superceded", "obsoleted", "obsolete", "retracted", "no longer true", "no longer applies"),
    *("überholt", "obsolète", "obsoleto", "obsoleta"),
    *("作廢", "作废", "廢棄", "废弃", "廢止", "废止", "已被取代"),
)
# These are also the state of a thing, such as a package or a certificate, so they count only as an outright label.
STALE = ("outdated", "out of date", "no longer valid", "veraltet", "verouderd", "過時", "过时", "已失效")
WORDS = (*WITHDRAWN, *STALE)
_HINTS = ("~~", "<del", "<s", "deprecated", "replaced by", *WORDS)


def may_hold_retired(text: str) -> bool:
    lower = text.lower()
    return any(hint in lower for hint in _HINTS)
