"""Who can see an OpenClaw turn, and who is speaking in it. A turn's context does not say, so its settings are read."""

import os
import re
from typing import Any

from indexer.transcripts.tool_calls import record_in, text_in

Record = dict[str, Any]

# OpenClaw withholds MEMORY.md from these, or keeps them off the disk. The plugin has the same rule, so that their text
# never leaves the host.
_CLOSED_TO_MEMORY = re.compile(
    r"(?:^|:)(?:group|channel|cron|subagent):|:incognito-|@g\.us$|:guild-[^:]+:channel-", re.IGNORECASE
)
_DIRECT_CHAT = re.compile(r":(?:direct|dm):([^:]+)")


def routes_rooms_into_main(settings: Record) -> bool:
    """Whether some group room may have the session key of the owner's own chat."""
    bindings = settings.get("bindings")
    sessions = [record_in(one, "session") for one in (settings, *(bindings if isinstance(bindings, list) else ()))]
    return any(session.get("groupScope") == "main" or session.get("scope") == "global" for session in sessions)


def may_use_memory(context: Record, settings: Record, root: str) -> bool:
    """Whether a turn may have the memory at `root`. The hook, the tools and `replay` all go by this."""
    is_scheduled = text_in(context, "trigger") in ("cron", "heartbeat")
    return _is_private(context, settings) and not is_scheduled and not _is_another_agent(context, root)


def is_automated(context: Record) -> bool:
    """Whether OpenClaw or another session began a turn, and no person."""
    provenance = text_in(context.get("inputProvenance"), "kind")
    return text_in(context, "trigger") not in ("", "user") or provenance not in ("", "external_user")


def _is_private(context: Record, settings: Record) -> bool:
    """Whether a turn is known to be in a private chat that may leave traces."""
    key = text_in(context, "sessionKey")
    if not key or _CLOSED_TO_MEMORY.search(key) or text_in(context, "chatType") in ("group", "channel"):
        return False
    if _DIRECT_CHAT.search(key) or not (key == "global" or routes_rooms_into_main(settings)):
        return True
    chat, channel = text_in(context, "chatId", "channelId"), _channel(context)
    if channel == "webchat" or not (channel or chat):  # The gateway's own pages, or the command line.
        return True
    # Where a direct chat has the id of its one member, as on Telegram, that tells it from a room.
    return bool(chat) and _plain_id(chat) == _plain_id(text_in(context, "senderId"))


def _is_another_agent(context: Record, root: str) -> bool:
    """Whether an event is of an agent whose memory this is not. One OpenClaw gateway may run several agents."""
    folder = text_in(context, "workspaceDir")
    if not folder or ("\0" not in folder and os.path.realpath(folder) == root):
        return False
    # The main agent may use a memory outside its own folder, unless that is itself an agent's folder.
    return text_in(context, "agentId") not in ("", "main") or os.path.exists(f"{root}/SOUL.md")


def is_from_owner(context: Record, settings: Record) -> bool:
    """Whether the sender is named as an owner or, if none is named, is the only one who may write on that channel."""
    peer = _DIRECT_CHAT.search(text_in(context, "sessionKey"))
    channel, sender = _channel(context), text_in(context, "senderId") or (peer[1] if peer else "")
    if channel == "webchat" or not (channel or sender):
        return True
    owners = named_owners(settings)
    if not owners:
        allowed = _texts(record_in(record_in(settings, "channels"), channel).get("allowFrom"))
        owners = allowed if len(allowed) == 1 else []
    for owner in owners:
        owners_channel = owner.partition(":")[0].lower() if ":" in owner else ""
        if sender and _plain_id(owner) == _plain_id(sender) and (not channel or owners_channel in ("", channel)):
            return True
    return False


def has_one_sender(settings: Record) -> bool:
    """Whether each channel, if there are any, lets just one named person write."""
    channels = record_in(settings, "channels")
    allowed = (_texts(record_in(channels, name).get("allowFrom")) for name in channels if name != "defaults")
    return all(len(names) == 1 and names != ["*"] for names in allowed)


def named_owners(settings: Record) -> list[str]:
    return _texts(record_in(settings, "commands").get("ownerAllowFrom"))


def _channel(context: Record) -> str:
    return text_in(context, "channel", "messageProvider").lower()


def _texts(value: Any) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list) else []


def _plain_id(name: str) -> str:
    """An id without the channel's name before it, and a phone number without its plus and WhatsApp's suffix."""
    return (
        re.sub(r"^(?:[a-z-]+:){1,2}(?=.)", "", name.strip().lower()).removeprefix("+").removesuffix("@s.whatsapp.net")
    )
