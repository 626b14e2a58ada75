"""Reads the messages in an OpenClaw agent's SQLite database."""

import json
import sqlite3
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from indexer.transcripts.databases import Record, opened, rows, tables_in
from indexer.transcripts.openclaw_privacy import is_automated, may_use_memory
from indexer.transcripts.tool_calls import record_in, text_in

_LARGEST_EVENT = 4 << 20  # OpenClaw compresses none that is larger.
# Today's settings do not say how rooms were routed then, so a chat of unknown kind is taken to be possibly one.
_ROOMS_IN_MAIN = {"session": {"groupScope": "main"}}


class Message(NamedTuple):
    session: str
    folder: str  # The agent's workspace.
    event: Record
    counts: bool  # Of a user's message: whether the hook would have taken it for a turn.


def messages(path: Path, root: Path, warn: Callable[[str], None]) -> Iterator[Message]:
    """The messages of each session that may have the memory at `root`, in order."""
    tables = tables_in(path)
    with opened(path) as database:
        chats = rows(database, "SELECT * FROM conversations") if "conversations" in tables else []
        chat_by_id = {chat.get("conversation_id"): chat for chat in chats}
        damaged = 0
        for window in rows(database, "SELECT * FROM session_windows"):
            for message in _of_session(database, window, chat_by_id, str(root)):
                if message:
                    yield message
                else:
                    damaged += 1
        if damaged:
            warn(f"{path}: {damaged} damaged event(s) were skipped. Run `openclaw doctor`.")
        cold = "session_transcript_cold_archives"
        if cold in tables and (archived := rows(database, f"SELECT session_id FROM {cold}")):
            warn(f"{path}: {len(archived)} session(s) in OpenClaw's cold storage were not read.")


def _of_session(
    database: sqlite3.Connection, window: Record, chat_by_id: dict[Any, Record], root: str
) -> Iterator[Message | None]:
    """The messages of a session, and None for each event that is damaged."""
    session, key = text_in(window, "session_id"), text_in(window, "session_key")
    context = {"sessionKey": key, "agentId": key.split(":")[1] if key.startswith("agent:") else ""}
    if not may_use_memory(context, {}, root):
        return
    for row in rows(database, "SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", session):
        event = _event_in(row)
        if event is None:
            yield None
        elif event.get("type") == "session":
            context["workspaceDir"] = text_in(event, "cwd")
        elif event.get("type") == "message":
            counts = _counts(record_in(event, "message"), context, window, chat_by_id, root)
            yield Message(session, context.get("workspaceDir") or root, event, counts)


def _counts(message: Record, of_session: Record, window: Record, chat_by_id: dict[Any, Record], root: str) -> bool:
    """Whether the hook would have counted a message. One session can hold those of several chats."""
    if message.get("role") != "user":
        return False
    about = record_in(message, "__openclaw")
    transport = record_in(about, "transport")
    chat = chat_by_id.get(text_in(transport, "conversationRef"), {})
    context = {
        **of_session,
        "channel": text_in(transport, "channel"),
        "chatType": text_in(chat, "kind") or text_in(window, "chat_type"),
        "chatId": text_in(chat, "peer_id"),
        "senderId": text_in(about, "senderId"),
        "inputProvenance": message.get("provenance"),
    }
    return may_use_memory(context, {} if chat else _ROOMS_IN_MAIN, root) and not is_automated(context)


def _event_in(row: Record) -> Record | None:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        text = row.get("event_json") or zstd.ZstdDecompressor().decompress(row.get("event_zstd") or b"", _LARGEST_EVENT)
        event = json.loads(text)
    except (zstd.ZstdError, ValueError, TypeError, RecursionError):
        return None
    return event if isinstance(event, dict) else None
