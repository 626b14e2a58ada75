"""Gemini CLI."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from indexer import checkouts, places
from indexer.adapters import command_lines, events
from indexer.adapters.command_hooks import TIME_OUT, CommandHookHost, json_in
from indexer.adapters.events import Event
from indexer.adapters.host import Fault, Fits, OwnMemory, Warn
from indexer.adapters.setups import Connection, Setup, server_value, skill_files
from indexer.notes.instruction_files import imports_in, text_of
from indexer.notes.layout import INDEX_FILE, Layout
from indexer.reading import read_optional, read_stream
from indexer.text import frames
from indexer.transcripts.actions import action_of
from indexer.transcripts.tool_calls import Read, files_read, record_in, text_in
from indexer.wire import HookScope

if TYPE_CHECKING:
    from indexer.transcripts.turns import PastTurn

_KINDS = {"BeforeAgent": events.PROMPT, "AfterTool": events.TOOL, "AfterAgent": events.REPLY}
_TOOLS = {"read_file": "read", "write_file": "write", "replace": "edit", "run_shell_command": "bash"}
_FAILED = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_CONTEXT_FILE = "GEMINI.md"
_MOST_FILES = 100
_LARGEST_CHAT = 256 << 20


class Gemini(CommandHookHost):
    title, program = "Gemini CLI", "gemini"
    # SessionStart's text is dropped after /clear. In a headless run it goes before the prompt, and --resume then
    # leaves that whole prompt out of the history.
    opens_with_prompt = True
    needed_events = ("BeforeAgent", "AfterTool", "AfterAgent")
    further_events = ("SessionStart",)
    # PreCompress with the trigger "auto" comes before nearly every request, and so tells nothing.
    matchers = {"AfterTool": f"^({'|'.join(_TOOLS)})$", "PreCompress": "manual"}  # noqa: RUF012

    def event(self, record: dict[str, Any], root: str) -> Event:
        name, session = text_in(record, "hook_event_name"), text_in(record, "session_id")
        event = Event(
            kind=_KINDS.get(name, ""),
            name=name,
            session=f"{session}/",
            turn_id=session,  # It names no turn. So the same words count once in a session, for `replay` too.
            text=text_in(record, "prompt_response" if name == "AfterAgent" else "prompt"),
            cwd=text_in(record, "cwd").replace("\0", ""),
            transcript=text_in(record, "transcript_path").replace("\0", ""),
            is_new_session=True,
        )
        if (name, record.get("trigger")) == ("PreCompress", "manual") or record.get("source") == "clear":
            event.kind = events.COMPACTED
        elif event.kind == events.TOOL:
            tool, arguments = text_in(record, "tool_name"), record_in(record, "tool_input")
            result = record_in(record, "tool_response")
            output = text_in(result, "llmContent")
            has_failed = bool(result.get("error")) or (tool == "run_shell_command" and bool(_FAILED.search(output)))
            event.action = action_of(_TOOLS.get(tool, ""), arguments, output, has_failed)
            event.reads = [] if has_failed else _reads(tool, arguments, event.cwd)
            event.reads_whole_lines = tool == "read_file"
        return event

    def output(self, event: Event, text: str, notice: str) -> dict[str, object]:
        return super().output(event, frames.without_angle_brackets(text), notice)  # It would escape each of them.

    def hook_fits(self, text: str) -> bool:
        return len(text) <= 50_000  # It has no cap of its own.

    def loads_index(self, root: Path, event: Event, scope: HookScope, loaded: Callable[[], str]) -> Fits | None:
        return self.index_fits if self.finds_index(root, [event.cwd]) else None

    def finds_index(self, root: Path, projects: list[str]) -> bool:
        folders = (Path(os.path.realpath(folder)) for folder in projects if os.path.isabs(folder))
        return any(root / INDEX_FILE in self.loaded_files(folder, HookScope()) for folder in folders)

    def loaded_files(self, start: Path, scope: HookScope) -> dict[Path, str]:
        top = checkouts.top_of(str(start)) or start
        folders = [self.settings_folder(), *(one for one in (start, *start.parents) if one.is_relative_to(top))]
        waiting = [folder / _CONTEXT_FILE for folder in folders]
        waiting += [memory.folder / INDEX_FILE for memory in self._memories() if memory.project == start]
        texts: dict[Path, str] = {}
        while waiting and len(texts) < _MOST_FILES:
            path = Path(os.path.realpath(waiting.pop(0)))
            if path not in texts and (text := text_of(path)):
                texts[path] = text
                imported = (Path(os.path.realpath(path.parent / name)) for name in imports_in(text))
                waiting += [one for one in imported if one.is_relative_to(top) or one.is_relative_to(path.parent)]
        return texts

    def owns(self, layout: Layout) -> bool:
        return layout.root.parts[-4::3] == (".gemini", "memory")

    def settings_folder(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")

    def _memories(self) -> list[OwnMemory]:
        """The folder that it would keep each project's memory in."""
        marks = sorted(self.settings_folder().glob("tmp/*/.project_root"))
        projects = {mark.parent / "memory": text_of(mark).strip().replace("\0", "") for mark in marks}
        return [
            OwnMemory(Path(os.path.realpath(folder)), Path(os.path.realpath(project)))
            for folder, project in projects.items()
            if os.path.isabs(project)
        ]

    def own_memories(self) -> list[OwnMemory]:
        memories = (one for one in self._memories() if places.is_workspace(str(one.folder)))
        return [one for one in memories if one.project and one.project.is_dir()]

    def project_for(self, root: Path) -> Path | None:
        return next((memory.project for memory in self.own_memories() if memory.folder == root), None)

    def handler(self, words: list[str]) -> dict[str, Any]:
        # A shell that says it cannot find our program would block every prompt. PowerShell gives no exit code for that.
        line = command_lines.as_line(words)
        command = f"& {line}" if command_lines.IS_WINDOWS else line + command_lines.NEVER_FAILS
        return {"type": "command", "name": "memidx", "command": command, "timeout": 1000 * TIME_OUT}

    def setup(self, connection: Connection) -> Setup:
        project = connection.project
        settings = (project / ".gemini" if project else self.settings_folder()) / "settings.json"
        values = self.hooks(connection, settings)
        if find_spec("mcp"):
            values.append(server_value(connection, settings))
        # It reads Codex's skills too, and would warn at every start of a second copy.
        skills = skill_files(connection, (project or self.settings_folder().parent) / ".agents")
        setup = Setup(settings, {settings: values, **skills}, allows_comments=True, obstacle=_why_unreadable(settings))
        where = f" in {project}" if project else ""
        setup.steps.append(f"Start Gemini CLI{where}. It runs hooks only in a folder that you have told it to trust.")
        return connection.finish(setup)

    def fault(self, connection: Connection, setup: Setup, record: dict[str, Any], projects: list[Path]) -> Fault | None:
        if fault := super().fault(connection, setup, record, projects):
            return fault
        own = self.settings_folder() / "settings.json"
        for project in projects:
            switches: dict[str, Any] = {}
            for file in (own, project / ".gemini/settings.json"):
                switches |= record_in(json_in(file, allows_comments=True), "hooksConfig")
            if switches.get("enabled") is False or "memidx" in str(switches.get("disabled")):
                return Fault(f"hooksConfig switches our hooks off for {project}.", "Type /hooks enable-all there.")
            # `setup` serves every project, and in most of them Gemini CLI may never be started.
            if self._trust_in(project) in ("DO_NOT_TRUST", "" if connection.project else None):
                return Fault(f"Gemini CLI does not trust {project}, and skips hooks.", "Type /permissions there.")
        return None

    def _trust_in(self, project: Path) -> str:
        """The rule that decides whether it trusts a folder. Empty if the user has not been asked."""
        security = record_in(json_in(self.settings_folder() / "settings.json", allows_comments=True), "security")
        is_asked = record_in(security, "folderTrust").get("enabled") is not False
        if not is_asked or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
            return "TRUST_FOLDER"
        rules = json_in(self.settings_folder() / "trustedFolders.json", allows_comments=True)
        for path in sorted(rules if isinstance(rules, dict) else (), key=len, reverse=True):
            folder = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
            if places.is_within(str(project), os.path.realpath(folder.replace("\0", ""))):
                return str(rules[path])
        return ""

    def past_turns(self, path: Path, root: Path, warn: Warn) -> "list[PastTurn] | None":
        from indexer.text.encoding import decode
        from indexer.transcripts.turns import TurnCollector, text_of_parts

        if '"projectHash"' not in places.start_of(str(path), 300).replace("\0", ""):
            return None
        header, messages, skipped = _chat_in(decode(read_stream(path, _LARGEST_CHAT)).text)
        session, collector = text_in(header, "sessionId"), TurnCollector()
        folder = text_of(path.resolve().parent.parent / ".project_root").strip() or str(root)
        for message in () if header.get("kind") == "subagent" else messages:
            if message.get("type") == "user":
                said = message.get("displayContent") or message.get("content")
                collector.message(message, session, session, text_of_parts(said))
            elif message.get("type") == "gemini":
                collector.reply(session, text_of_parts(message.get("content")))
                calls = message.get("toolCalls")
                for call in calls if isinstance(calls, list) else ():
                    if text_in(call, "status") == "success":
                        reads = _reads(text_in(call, "name"), record_in(call, "args"), folder)
                        collector.reply(session, "", iter(reads))
        if not collector.turns:
            warn(f"{path}: holds no message of the user's.")
        elif skipped:
            warn(f"{path}: {skipped} line(s) are not JSON, and were skipped. Mend them and replay it again.")
        return collector.turns


def _why_unreadable(settings: Path) -> str:
    """It takes comments, and nothing else that JSON lacks: no byte order mark, and no comma after a last item."""
    try:
        text = (read_optional(settings) or b"").decode("utf-8")
        json.loads(_STRING_OR_COMMENT.sub(lambda found: found[1] or "", text).strip(" \t\r\n") or "{}")
    except (ValueError, RecursionError) as error:
        return f"{settings}: is not JSON in plain UTF-8 ({error}), so Gemini CLI will not start. Mend it."
    return ""


def _reads(tool: str, arguments: dict[str, Any], folder: str) -> list[Read]:
    reads = list(files_read(_TOOLS.get(tool, ""), arguments, folder))
    if tool != "read_file":
        return reads
    first, last = (line if type(line) is int else 0 for line in map(arguments.get, ("start_line", "end_line")))
    return [Read(read.path, max(1, first), last or None) for read in reads]


def _chat_in(text: str) -> tuple[dict[str, Any], list[dict[str, Any]], int]:
    """A chat file's header, its messages as they were last written, and the number of lines that are no JSON."""
    rows: list[Any] = []
    skipped = 0
    with suppress(ValueError, RecursionError):
        whole = json.loads(text)  # Earlier versions wrote one object.
        if isinstance(whole, dict) and isinstance(whole.get("messages"), list):
            rows = [whole, *whole["messages"]]
    for line in [] if rows else filter(str.strip, text.split("\n")):
        try:
            rows.append(json.loads(line))
        except (ValueError, RecursionError):
            skipped += 1
    records = [row for row in rows if isinstance(row, dict)]
    # A message that was rewound had been asked all the same, so it counts, as it did for the hook.
    messages = {text_in(record, "id"): record for record in records if text_in(record, "id")}
    return next(iter(records), {}), list(messages.values()), skipped


ADAPTER = Gemini
