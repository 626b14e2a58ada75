"""The words that label text as withdrawn. Kept apart from their patterns, which most recalls need not compile."""

WORDS = (
    *("superseded", "superceded", "obsoleted", "obsolete", "outdated", "out of date", "retracted"),
    *("no longer true", "no longer valid", "no longer applies"),
    *("veraltet", "überholt", "obsolète", "obsoleto", "obsoleta", "verouderd"),
    *("作廢", "作废", "廢棄", "废弃", "廢止", "废止", "過時", "过时", "已失效", "已被取代"),
)
_HINTS = ("~~", "<del", "<s", "deprecated", "replaced by", *WORDS)


def may_hold_retired(text: str) -> bool:
    lower = text.lower()
    return any(hint in lower for hint in _HINTS)
