"""Labels that say how far a passage can be relied on: as an entry, second-hand, or naming a file that is gone."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from indexer.call import Call
from indexer.notes.host_text import prose
from indexer.notes.named_files import named_files
from indexer.search.hits import Hit
from indexer.storage.gone_files import QUICK, ProjectFiles

_FILES_NAMED = 3


def labeller(call: Call) -> Callable[[Hit], Hit]:
    """What puts its label on a hit."""
    view = call.view()
    project = ProjectFiles(call.root, QUICK)
    of_entry: Callable[[Hit], Hit] | None = None
    if view.records or view.second_hand_notes:  # Other workspaces do not load the code for entries.
        from indexer.entries.reader import reader_of

        of_entry = reader_of(call).labelled

    def labelled(hit: Hit) -> Hit:
        if of_entry:
            hit = of_entry(hit)
        gone = [] if hit.stale else list(islice(project.gone(named_files(prose(hit.text)), hit.path), _FILES_NAMED))
        if not gone:
            return hit
        changes = (f"{file.name} is now {file.now}" if file.now else f"{file.name} was deleted" for file in gone)
        return replace(hit, label=", ".join(filter(None, [hit.label, f"STALE: {', '.join(changes)}"])), stale=True)

    return labelled
