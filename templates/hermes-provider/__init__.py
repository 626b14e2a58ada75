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


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() in ("true", "1", "yes")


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
        prefix = str(self._chat["platform"]).upper().removesuffix("BOT")
        listed = (os.environ.get(f"{name}_ALLOWED_USERS", "") for name in (prefix, "GATEWAY"))
        self._chat["allowed_users"] = ",".join(listed)
        self._chat["home_channel"] = os.environ.get(f"{prefix}_HOME_CHANNEL", "")
        self._chat["allows_all"] = _is_set(f"{prefix}_ALLOW_ALL_USERS") or _is_set("GATEWAY_ALLOW_ALL_USERS")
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
