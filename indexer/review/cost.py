"""What memory costs with memidx and with the host alone, for `init`, `status` and the review page.

Both figures are the tokens of memory in the last prompt of a session. A host that keeps injected text has by then
been given all that the session recalled; any other holds only what that one turn recalled.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from indexer.adapters.table import all_hosts, host_named
from indexer.errors import MemidxError
from indexer.host_rows import ROWS
from indexer.notes.host_loading import Cost, loaded_by_claude
from indexer.notes.instruction_files import is_instruction_file
from indexer.notes.layout import INDEX_FILE, Layout
from indexer.notes.model import Note, may_recall
from indexer.notes.parse import parse_note
from indexer.notes.scan import scan
from indexer.places import CONNECTIONS, SETUP, state_home
from indexer.recall.packing import is_among
from indexer.recall.store import TurnStore
from indexer.review.turn_log import NEW_CONVERSATION_AFTER, LoggedEvent, days_between, logged_events
from indexer.storage.history import SLIM
from indexer.storage.own_files import load_record
from indexer.sync.plan import Plan
from indexer.text.encoding import decode
from indexer.text.size import estimate_tokens
from indexer.workspace_files import WorkspaceFiles


class SessionSize(NamedTuple):
    prompts: int
    tokens_a_turn: float


TYPICAL_SESSION = SessionSize(prompts=30, tokens_a_turn=170)  # Until the turn log holds that many prompts.
CONNECTED, LOGGED, LAYOUT, ASSUMED = "connected", "logged", "layout", "assumed"


def session_cost(files: WorkspaceFiles, store: TurnStore, unindexed: str, plan: Plan | None = None) -> Cost:
    """The tokens of memory in a session, with memidx and with the host alone.

    `unindexed` is MEMORY.md as it would be without memidx. With a sync's `plan`, the files count as that leaves them.
    """
    layout = files.layout
    prompts = [event for event in logged_events(store) if event["event"] in ("message", "skipped")]
    prompts.sort(key=lambda event: event["ts"])
    connections: dict[str, Any] = load_record(store.folder / CONNECTIONS / "connected.json", dict, store.warn)
    by_setup = load_record(Path(state_home(), SETUP, "connected.json"), dict, store.warn)
    if not (connections or _owner(layout)):
        connections = {host: {**own, "since": 0} for host, own in by_setup.items()}  # None was connected last.
    host, known_from = _host(layout, connections, prompts)
    adapter = host_named(host)
    host_loads = bool(adapter.loaded_of_index("text"))  # A host with no memory file loads nothing of any text.
    if host_loads and known_from == CONNECTED:
        projects = [project or str(layout.root) for project in connections[host].get("projects", [])]
        host_loads = adapter.finds_index(layout.root, projects)
    index_data = plan.index_after if plan else files.writer.read(INDEX_FILE)
    index = decode(index_data or b"").text
    loaded_alone = adapter.loaded_of_index(unindexed) if host_loads else ""
    # Where the host does not load the index, the hook sends it, and without its markers.
    index_tokens = estimate_tokens(adapter.loaded_of_index(index) if host_loads else loaded_by_claude(index))

    # What the host loads of CLAUDE.md and its like costs the same either way, and is never recalled.
    in_every_prompt = adapter.loaded_text(str(layout.root))
    notes = {
        path: note
        for path, note in _notes(files, plan).items()
        if not (is_instruction_file(path) and all(is_among(block.text, in_every_prompt) for block in note.blocks))
    }
    slimmed = _tokens_slimmed(files, in_every_prompt)
    in_notes = _tokens_in(notes.values())
    outside_index = _tokens_in(note for path, note in notes.items() if path != INDEX_FILE)
    seen_alone = _tokens_in([parse_note(INDEX_FILE, loaded_alone, layout.settings.block_chars, None)])

    measured = _average_session([event for event in prompts if event.get("host", "") in ("", host)])
    session = measured or TYPICAL_SESSION
    turns_held = session.prompts if adapter.keeps_injections else 1
    if measured:
        recall = round(session.tokens_a_turn * turns_held)
    else:
        tokens_a_turn = min(session.tokens_a_turn, layout.settings.budget)
        recall = min(round(tokens_a_turn * turns_held), outside_index)
    return Cost(
        host=host,
        known_from=known_from,
        host_loads=host_loads,
        adds_up=adapter.keeps_injections,
        prompts=session.prompts,
        measured=measured is not None,
        alone=estimate_tokens(loaded_alone) + slimmed,
        index=index_tokens,
        recall=recall,
        with_memidx=index_tokens + recall,
        notes=in_notes,
        beyond_host=max(0, in_notes - seen_alone - slimmed),
    )


def _tokens_slimmed(files: WorkspaceFiles, in_every_prompt: str) -> int:
    """The tokens that `init --slim` has taken out of the files that the host loads."""
    saved = 0
    for operation in files.history.journal.operations:
        if operation.command == "eject" and not operation.undone:
            saved = 0
        if operation.undone or operation.command not in ("init", SLIM):
            continue
        for change in filter(lambda change: is_instruction_file(change.path), operation.changes):
            with suppress(MemidxError):  # A damaged copy makes the count rougher, and no more.
                if is_among(decode(files.writer.read(change.path) or b"").text, in_every_prompt):
                    before, after = (
                        decode(files.history.fetch(one) or b"").text for one in (change.before, change.after)
                    )
                    saved += estimate_tokens(before) - estimate_tokens(after)
    return saved


def _host(layout: Layout, connections: dict[str, Any], prompts: list[LoggedEvent]) -> tuple[str, str]:
    """The host to compare with, and how that is known. Of several, the one that was used or connected last."""
    connected = [host for host in ROWS if host in connections]
    candidates = connected or ROWS
    logged = [event["host"] for event in prompts if event.get("host") in candidates]
    if logged:
        return logged[-1], CONNECTED if connected else LOGGED
    if connected:
        return max(connected, key=lambda host: connections[host].get("since", 0)), CONNECTED
    if owner := _owner(layout):
        return owner, LAYOUT
    return next(iter(ROWS)), LAYOUT if layout.kind == "flat" else ASSUMED


def _owner(layout: Layout) -> str:
    """The name of the host whose own workspace this looks like, or nothing."""
    return next((host.name for host in reversed(all_hosts()) if host.owns(layout)), "")


def _notes(files: WorkspaceFiles, plan: Plan | None) -> dict[str, Note]:
    """The parsed notes, as a sync's `plan` would leave them."""
    layout = files.layout
    notes = files.note_cache.notes(layout, scan(layout))
    planned = {INDEX_FILE: plan.index_after, layout.content_file: plan.content_after} if plan else {}
    for path, data in planned.items():
        if data is not None and data != files.writer.read(path):
            notes[path] = files.note_cache.parse(layout, path, data)
    return notes


def _tokens_in(notes: Iterable[Note]) -> int:
    """The tokens that recall could give of notes. They count as one text, wherever the blocks were cut."""
    texts = (block.text for note in notes for block in note.blocks if may_recall(block.kind))
    return estimate_tokens(" ".join(" ".join(text.split()) for text in texts))


def _average_session(prompts: list[LoggedEvent]) -> SessionSize | None:
    """The average logged session, or None with too few prompts.

    The log does not show compaction, which drops what was recalled, so a long session counts only as far as a
    typical one goes.
    """
    sessions: list[list[int]] = []  # For each, the tokens that each prompt recalled.
    latest: dict[str, tuple[str, list[int]]] = {}  # By session key: when it last spoke, and its list in `sessions`.
    for event in prompts:
        last_spoke, tokens = latest.get(event["session"], ("", []))
        if not tokens or days_between(last_spoke, event["ts"]) > NEW_CONVERSATION_AFTER:
            tokens = []
            sessions.append(tokens)
        tokens.append(event.get("tokens", 0))
        latest[event["session"]] = event["ts"], tokens
    if len(prompts) < TYPICAL_SESSION.prompts:
        return None
    counted = [tokens[: TYPICAL_SESSION.prompts] for tokens in sessions]
    length = round(fmean(map(len, counted)))
    return SessionSize(length, fmean(map(sum, counted)) / length)


def cost_lines(cost: Cost, words: dict[str, str]) -> list[str]:
    """The comparison in sentences, from the phrases of one language."""
    values = {name: f"{value:,}" for name, value in vars(cost).items() if isinstance(value, int)}
    values.update(
        host=host_named(cost.host).title,
        difference=f"{abs(cost.with_memidx - cost.alone):,}",
        share=f"{cost.beyond_host / max(1, cost.notes):.0%}",
        tokens_a_turn=f"{TYPICAL_SESSION.tokens_a_turn:,}",
    )
    keys = ["cost_session" if cost.adds_up else "cost_prompt"]
    if cost.with_memidx != cost.alone:
        keys.append("cost_more" if cost.with_memidx > cost.alone else "cost_less")
    keys.append("cost_buys" if cost.beyond_host else "cost_buys_nothing")
    if host_named(cost.host).loaded_of_index("text") and not cost.host_loads:  # Its users expect that it does.
        keys.append("cost_not_loaded")
    keys.append("cost_measured" if cost.measured else "cost_estimated")
    if cost.known_from == ASSUMED:
        keys.append("cost_assumed")
    return [words[key].format(**values) for key in keys]
