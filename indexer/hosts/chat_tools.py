"""The program behind the tools of a host that also serves group chats. It is given the host and the memory's folder.

It reads on stdin who is talking, as the hook does, and prints the names of the `tools` that such a turn gets. Given
a `tool` and its `arguments` too, it runs that, and prints its `text` or an `error`.
The host waits for the names with all else stopped, so what only a tool needs is imported late.
"""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer import places, resolving, whereabouts, wire
from indexer.adapters.events import Event
from indexer.adapters.table import host_named
from indexer.errors import MemidxError, describe
from indexer.text import frames
from indexer.transcripts.tool_calls import record_in, text_in

if TYPE_CHECKING:
    from indexer.entries.model import Added
    from indexer.search.hits import Hit

_SEARCH, _SHOW, _ADD, _CORRECT = "memidx_search", "memidx_show", "memidx_add", "memidx_correct"
_USUAL_HITS, _MOST_HITS = 5, 50
_SHOWN_CHARACTERS = 12_000  # As for OpenClaw's own `memory_get`.


def answer(host: str, named: str, request: dict[str, Any]) -> dict[str, Any]:
    folder = text_in(record_in(request, "ctx"), "workspaceDir")
    root = resolving.named_memory(os.path.realpath(named), os.path.realpath(folder) if folder else "")
    if not (root and os.path.isdir(root) and whereabouts.is_adopted(root)):
        raise MemidxError(f"{named}: is gone or not adopted. Run `memidx init` and `memidx connect {host}` in it.")
    # A turn gets tools by the rule by which its prompt gets recall.
    turn = host_named(host).event({**request, "for_tools": True}, root)
    tools = _tools_for(turn)
    if "tool" not in request:
        return {"tools": tools}
    if request["tool"] not in tools:
        raise MemidxError("Only the owner may change memory." if tools else "Memory is closed to this turn.")
    return {"text": _run(host, Path(root), turn, request["tool"], record_in(request, "arguments"))}


def _tools_for(turn: Event) -> list[str]:
    if not turn.kind or turn.automated or os.environ.get(places.HOOKS_SWITCH) == "off":
        return []
    return [_SEARCH, _SHOW, _ADD, _CORRECT] if turn.is_from_owner else [_SEARCH, _SHOW]


def _run(host: str, root: Path, turn: Event, tool: str, arguments: dict[str, Any]) -> str:
    from indexer.hosts.memories import Memories
    from indexer.hosts.responding import Request
    from indexer.workspace import Workspace

    own = Workspace(root)
    memories = Memories(own)
    readable = memories if turn.is_from_owner else own  # The personal memory is for the owner alone.
    folder = "" if turn.cwd and os.path.realpath(turn.cwd) == str(root) else str(root)
    if tool == _SEARCH:
        limit = arguments.get("limit")
        limit = min(limit, _MOST_HITS) if isinstance(limit, int) else _USUAL_HITS
        return _quoted(readable.search(_required(arguments, "query"), limit), folder)
    if tool == _SHOW:
        scope = wire.HookScope(os.environ.get("MEMIDX_BRANCH", ""), os.environ.get("MEMIDX_NAMESPACE", ""))
        session = Request(root, host, scope, turn).session
        return _quoted(readable.show(_required(arguments, "id_or_topic"), hit=True, session=session), folder)
    cues = arguments.get("cues")
    cues = [cue for cue in cues if isinstance(cue, str)] if isinstance(cues, list) else []
    if tool == _ADD:
        kind, source = text_in(arguments, "type") or "fact", text_in(arguments, "source") or "user"
        origin = text_in(arguments, "imported_from") or None
        return _stored(own.add(kind, _required(arguments, "content"), source, imported_from=origin, cues=cues))
    name, right = _required(arguments, "id"), _required(arguments, "right")
    return _stored(memories.on_entry(name, lambda holder: holder.correct(name, right, cues=cues)))


def _required(arguments: dict[str, Any], name: str) -> str:
    if not (text := text_in(arguments, name)).strip():
        raise MemidxError(f"Give `{name}` as text.")
    return text


def _quoted(hits: "list[Hit]", folder: str) -> str:
    """The first hits that fit the size limit, and at least one, framed as recalled text is."""
    if not hits:
        return "Nothing found. Matching is by words, so try others."
    lines = [frames.folder_line(folder)] if folder else []
    size = 0
    for number, hit in enumerate(hits):
        label = " | ".join(filter(None, (hit.topic, hit.subheadings, hit.date, hit.label, f"id {hit.id}")))
        quote = frames.quote(hit.path, hit.start_line, hit.end_line, label, hit.text)
        size += len(quote)
        if size > _SHOWN_CHARACTERS and number:
            return f"{frames.frame(lines)}\n{len(hits) - number} more left out, from {hit.path}:{hit.start_line} on."
        lines.append(quote)
    return frames.frame(lines)


def _stored(entry: "Added") -> str:
    from indexer.entries.model import dropped_line

    lines = [f"{'Known already' if entry.duplicate else 'Stored'}, as {entry.id}: {entry.content}"]
    if entry.replaced:
        lines.append(f"Struck out: {entry.replaced.content}")
    if entry.dropped:
        lines.append(dropped_line(entry.dropped))
    lines += [f"May contradict {other.id}: {other.content}" for other in entry.conflicts]
    if entry.conflicts:
        lines.append(f"Ask the user which holds, and give the other's id to {_CORRECT}.")
    return "\n".join(lines)


def main() -> None:
    try:
        output = answer(sys.argv[1], sys.argv[2], json.loads(sys.stdin.buffer.read()))
    except Exception as error:
        output = {"error": describe(error)}
    print(json.dumps(output))


if __name__ == "__main__":
    main()
