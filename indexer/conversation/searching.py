"""`search` and `show`: passages that are asked for outright."""

from contextlib import suppress

from indexer.call import Call, read_only
from indexer.conversation.labels import labeller
from indexer.errors import MemidxError, require_positive, within_length
from indexer.search import lookup
from indexer.search.hits import Hit
from indexer.text.size import well_formed


@read_only
def search(call: Call, query: str, limit: int) -> list[Hit]:
    require_positive("limit", limit)
    query = well_formed(within_length("query", query))
    hits = lookup.search(call.view(), query, limit, call.ask_model)
    if not hits:
        _explain_no_hits(call)
    return _labelled(call, hits)


def show(call: Call, id_or_topic: str, counts_as_hit: bool, session: str | None) -> list[Hit]:
    blocks = _blocks_named(call, well_formed(within_length("name", id_or_topic)))
    if counts_as_hit:
        from indexer.conversation.turns import record_read

        record_read(call, list(dict.fromkeys(block.topic for block in blocks)), session)
    return blocks


@read_only
def _blocks_named(call: Call, name: str) -> list[Hit]:
    return _labelled(call, lookup.show(call.view(), name))


def _labelled(call: Call, hits: list[Hit]) -> list[Hit]:
    return list(map(labeller(call), hits))


def _explain_no_hits(call: Call) -> None:
    from indexer.semantic.service import status
    from indexer.sync.losses import warn_of_losses

    warn_of_losses(call)
    if call.workspace.asks_watcher:
        with suppress(OSError, MemidxError):
            semantic = status(call.root, call.workspace.model_service)
            if semantic.detail:
                call.warn(f"Recall by meaning: {semantic.state}. {semantic.detail}")
