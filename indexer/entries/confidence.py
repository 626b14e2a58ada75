"""An entry's level of confidence: sure, likely or uncertain."""

from indexer.entries.model import CONFIDENCES, LIKELY, STARTING_CONFIDENCE, UNCERTAIN, USER
from indexer.notes.record import Record


def stated_confidence(record: Record) -> str:
    """The level that a record's line states or its source implies, before disuse and staleness lower it."""
    written = record.confidence or STARTING_CONFIDENCE.get(record.source or USER, LIKELY)
    return written if written in CONFIDENCES else UNCERTAIN


def is_surer(record: Record, other: Record) -> bool:
    return CONFIDENCES.index(stated_confidence(record)) < CONFIDENCES.index(stated_confidence(other))


def lowered(confidence: str, levels: int) -> str:
    return CONFIDENCES[min(len(CONFIDENCES) - 1, CONFIDENCES.index(confidence) + levels)]
