"""`add` as callers see it: an entry of a verified type must pass the gate first, and any other is stored at once."""

from indexer.call import Call
from indexer.entries import admission, commands
from indexer.entries.model import VERIFIED, Added, NewEntry


def add(call: Call, new: NewEntry) -> Added:
    if admission.type_named(new.type) in VERIFIED:
        from indexer.verify.staging import add_verified

        return add_verified(call, new)
    return commands.add(call, new)
