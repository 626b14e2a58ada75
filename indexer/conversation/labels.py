"""Labels on entries and second-hand notes, for a workspace that has any. Others do not load the code for entries."""

from collections.abc import Callable

from indexer.call import Call
from indexer.search.hits import Hit


def labeller(call: Call) -> Callable[[Hit], Hit] | None:
    """What puts its label on a hit, or None where no hit can have one."""
    view = call.view()
    if not (view.records or view.second_hand_notes):
        return None
    from indexer.entries.reader import reader_of

    return reader_of(call).labelled
