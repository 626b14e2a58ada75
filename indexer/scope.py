"""Which branch, agent and namespace a caller works as: from its arguments, or else from the environment."""

import os
from collections.abc import Iterable

from indexer.errors import MemidxError, as_list
from indexer.notes.branches import DEFAULT_NAMESPACE, NAME, NAME_RULE, Scope
from indexer.notes.record import MAIN
from indexer.text.secrets import mask


def chosen_scope(branch: str | None, also: Iterable[str], agent: str | None, namespace: str | None) -> Scope:
    agent = agent or os.environ.get("MEMIDX_AGENT", "")
    if agent and not (NAME.fullmatch(agent) and mask(agent) == agent):  # It goes into the audit log for good.
        raise MemidxError(f"An agent's name is {NAME_RULE}. Choose another.")
    namespace = namespace or os.environ.get("MEMIDX_NAMESPACE") or DEFAULT_NAMESPACE
    if not NAME.fullmatch(namespace):
        raise MemidxError(f"A namespace's name is {NAME_RULE}. Choose another.")
    return Scope(branch or os.environ.get("MEMIDX_BRANCH") or MAIN, tuple(as_list(also)), agent, namespace)
