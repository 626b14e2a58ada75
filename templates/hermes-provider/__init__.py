"""A MemoryProvider that hands Hermes's turns to memidx-hook, and gives its agent the tools in tools.json.

`memidx connect hermes` copies this file and adds commands.json. It runs in Hermes's Python, which has no memidx.
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from agent.memory_provider import MemoryProvider

_TIME_OUT, _TOOL_TIME_OUT = 3, 30  # Seconds.
_MOST_CALLS = 200


def _read(name: str) -> Any:
    return json.loads(Path(__file__).with_name(name).read_text("utf-8"))


def _admitted(platform: str) -> str:
    """The senders whom the user has listed or paired, with commas between. If that cannot be told, there are none."""
    try:
        from agent.secret_scope import get_secret  # One gateway can serve several profiles, each with its variables.
        from gateway.pairing import PairingStore
        from hermes_constants import get_hermes_home, get_process_hermes_home

        prefixes = (platform.upper().removesuffix("BOT"), "GATEWAY")
        listed = [get_secret(f"{prefix}_ALLOWED_USERS") or "" for prefix in prefixes]
        # The store of pairings is that of the gateway's own profile.
        is_own_profile = get_process_hermes_home().resolve() == get_hermes_home().resolve()
        paired = [str(one["user_id"]) for one in PairingStore().list_approved(platform)] if is_own_profile else []
        return ",".join([*listed, *paired])
    except Exception:
        return ""


def _working_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("TERMINAL_CWD", "").strip() or "."))


class Memidx(MemoryProvider):
    def __init__(self) -> None:
        self._session = ""
        self._chat: dict[str, object] = {}
        self._offered: list[str] | None = None

    @property
    def name(self) -> str:
        return "memidx"

    def is_available(self) -> bool:
        return Path(__file__).with_name("commands.json").exists()

    def initialize(self, session_id: str, **given: Any) -> None:
        self._session = session_id
        self._chat = {name: str(given.get(name) or "") for name in ("platform", "chat_type", "chat_id", "user_id")}
        if self._chat["chat_type"] == "dm":
            self._chat["admitted"] = _admitted(str(self._chat["platform"]))
        if given.get("agent_context", "primary") != "primary":
            self._chat = {}
        self._offered = self._ask("tools", _TIME_OUT).get("tools", [])

    def _ask(self, command: str, time_out: float, **fields: object) -> dict[str, Any]:
        """What a program of memidx answers. It never raises: a turn must go on without memory rather than fail."""
        if not self._chat or self._chat["chat_type"] not in ("", "dm"):  # A group's words do not even leave Hermes.
            return {}
        try:
            request = {"session_id": self._session, "cwd": _working_folder(), "chat": self._chat, **fields}
            words, data = _read("commands.json")[command], json.dumps(request, default=str).encode()
            return dict(json.loads(subprocess.run(words, input=data, capture_output=True, timeout=time_out).stdout))
        except (OSError, ValueError, LookupError, TypeError, subprocess.SubprocessError):
            return {}

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        return str(self._ask("hook", _TIME_OUT, hook="prefetch", text=query).get("context", ""))

    def sync_turn(
        self, user_content: str, assistant_content: str, *, session_id: str = "", messages: Any = None
    ) -> None:
        calls: list[Any] = []
        for message in reversed(messages or []):
            if message.get("role") == "user":
                break
            calls += [call for call in message.get("tool_calls") or () if ".md" in json.dumps(call, default=str)]
        # It runs in the background, and so perhaps after the session has been switched.
        fields = {"text": assistant_content, "tool_calls": calls[:_MOST_CALLS]}
        self._ask("hook", _TIME_OUT, hook="sync_turn", session_id=session_id or self._session, **fields)

    def on_session_switch(self, new_session_id: str, *, rewound: bool = False, **given: Any) -> None:
        self._session = new_session_id
        if rewound or given.get("reason") == "compression":
            self._ask("hook", _TIME_OUT, hook="history_cut")

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        """Hermes asks once before `initialize`, to learn whose each name is, and then for what its model gets."""
        return [tool for tool in _read("tools.json") if self._offered is None or tool["name"] in self._offered]

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **given: Any) -> str:
        answer = self._ask("tools", _TOOL_TIME_OUT, tool=tool_name, arguments=args)
        silence = "memidx did not answer. A change may have been stored. Tell the user to run `memidx doctor`."
        return json.dumps(answer or {"error": silence}, ensure_ascii=False)


def register(context: Any) -> None:
    context.register_memory_provider(Memidx())
