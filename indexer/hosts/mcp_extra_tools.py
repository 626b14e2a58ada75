"""The MCP tools that `--all-tools` adds: forks, merges, staging and verifying."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from indexer.errors import MemidxError
from indexer.hosts.mcp_tools import KEEPS_STATE, READS, TerseServer, as_tool_errors, brief
from indexer.hosts.memories import Memories
from indexer.notes.branches import DEFAULT_SESSION

_EVENTS_SHOWN, _CHARACTERS_SHOWN = 20, 100


def add_extra_tools(server: TerseServer, on: Callable[[str | None], Memories]) -> None:
    """`on` gives the memories as a branch sees them."""
    server.lists_branch = True

    @server.tool(annotations=KEEPS_STATE)
    def fork(names: list[str], reason: str, branch: str | None = None) -> dict[str, Any]:
        """Make branches of memory, from `branch`, for work that must not see each other's entries.

        To work on one, pass its name as `branch` in every call. Merge it when the work is done.
        """
        with as_tool_errors():
            return brief(on(branch).own.fork(*names, reason=reason))

    @server.tool(annotations=KEEPS_STATE)
    def merge(names: list[str], into: str, reason: str) -> dict[str, Any]:
        """End branches, and give `into` their entries as second-hand. `conflicts` wait for the user's review."""
        with as_tool_errors():
            return brief(on(None).own.merge(*names, into=into, reason=reason))

    @server.tool(annotations=READS)
    def timeline(branch: str | None = None) -> dict[str, Any]:
        """List the branches, and the latest entries of one."""
        with as_tool_errors():
            history = on(branch).own.timeline()
        events = [
            {"id": event.id, "type": event.type, "branch": event.branch, "content": event.content[:_CHARACTERS_SHOWN]}
            for event in history.events[-_EVENTS_SHOWN:]
        ]
        return {**vars(history), "events": events}

    @server.tool(annotations=KEEPS_STATE)
    def stage(
        type: str,
        content: str,
        cites: list[str] | None = None,
        against: str | None = None,
        url: str | None = None,
        rests_on: str | None = None,
        origin: str | None = None,
        data: dict[str, Any] | None = None,
        kind: str | None = None,
        ttl: float | None = None,
        topic: str | None = None,
        session: str | None = None,
        branch: str | None = None,
    ) -> dict[str, Any]:
        """Hold a result until `verify` stores it.

        `type`: evidence, claim, counterclaim, model-result, summary or decision. Evidence needs a `url`, `rests_on`
        or `origin`. A claim `cites` the ids of two independent pieces of evidence, a counterclaim is also `against` a
        claim, and a summary or decision cites something. `kind` (price, news, report) or `ttl` (seconds) sets when it
        goes stale. Parallel agents need a `session` each.
        """
        sources: dict[str, Any] = {"cites": cites, "against": against, "url": url, "rests_on": rests_on}
        details: dict[str, Any] = {"origin": origin, "data": data, "kind": kind, "ttl": ttl, "topic": topic}
        with as_tool_errors():
            staged = on(branch).own.stage(type, content, session=session or DEFAULT_SESSION, **sources, **details)
        return asdict(staged)

    @server.tool(annotations=KEEPS_STATE)
    def verify(
        ids: list[str] | None = None, end_turn: bool = False, session: str | None = None, branch: str | None = None
    ) -> dict[str, Any]:
        """Check staged results, by default all, and store those that pass. Call it before you reply.

        `end_turn` checks only summaries and decisions with what they cite, and drops the rest.
        """
        session = session or DEFAULT_SESSION
        with as_tool_errors():
            if ids and end_turn:
                raise MemidxError("`end_turn` takes no `ids`. Leave one of them out.")
            own = on(branch).own
            rulings = own.end_turn(session=session) if end_turn else own.verify(*ids or (), session=session)
        return {"rulings": list(map(asdict, rulings))}
