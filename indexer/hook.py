"""`memidx-hook HOST [-w DIR]`: finds the memory, hands a host's JSON to its watcher and prints the answer.

It runs before every prompt, so it imports next to nothing. Whatever goes wrong, it exits 0 in time: exit 2 would block
the user's prompt, and a slow hook delays it.
"""

import _thread
import os
import sys
import time

from indexer import places, resolving, whereabouts, wire
from indexer.host_rows import ROWS

HOSTS = tuple(ROWS)
_DEADLINE = 1.7  # Seconds for the whole process.
_WAIT_FOR_WATCHER = 0.8  # Leaves time to answer without it.
_RUN_INIT = "Run `memidx init` in it."
_USAGE = f"""Usage: memidx-hook HOST [-w DIR | {places.BY_SETUP}]

  Reads a hook's JSON on stdin and prints what the agent should be told.
  HOST is one of {", ".join(HOSTS)}. `memidx setup` or `memidx connect HOST` sets this up.

  Example:
    echo '{{"hook_event_name": "UserPromptSubmit", "prompt": "when do backups run?"}}' | memidx-hook codex -w .
"""


class _Skip(Exception):
    """A cause for the log."""


class _Run:
    def __init__(self) -> None:
        self.host, self.root = "-", ""
        self.stage = "reading the host's JSON"
        self.finishing = _thread.allocate_lock()  # Held while printing, so that output is whole or absent.

    def log(self, cause: str) -> None:
        from indexer.hook_log import log

        log(self.root, self.host, cause)

    def keep_deadline(self) -> None:
        time.sleep(_DEADLINE)
        self.finishing.acquire(timeout=0.1)
        self.log(f"Ran out of time while {self.stage}. Run `memidx sync`, which builds the search index.")
        os._exit(0)

    def keep_deadline_by_signal(self) -> None:
        """A second guard. While a regular expression is being matched no thread runs, but a signal's handler does."""
        import _signal  # type: ignore[import-not-found]  # `signal` is slow to import.

        if hasattr(_signal, "setitimer"):
            _signal.signal(_signal.SIGALRM, lambda *_: os._exit(0))
            _signal.setitimer(_signal.ITIMER_REAL, _DEADLINE + 0.2)

    def print(self, output: bytes) -> None:
        with self.finishing:
            while output:
                output = output[os.write(1, output) :]

    def run(self, arguments: list[str]) -> None:
        named = os.environ.get("MEMIDX_WORKSPACE", "")
        if len(arguments) == 3 and (flag := next((a for a in arguments[:2] if a in ("-w", "--workspace")), None)):
            place = arguments.index(flag)
            named, arguments = arguments[place + 1], arguments[:place] + arguments[place + 2 :]
        flags = {places.BY_SETUP, places.BY_PLUGIN}.intersection(arguments)
        arguments = [argument for argument in arguments if argument not in flags]
        if len(arguments) != 1 or arguments[0] not in HOSTS:
            raise _Skip(f"Wrong arguments. The command is: memidx-hook {'|'.join(HOSTS)} [-w DIR]")
        self.host = arguments[0]
        payload = sys.stdin.buffer.read(wire.LARGEST_PAYLOAD + 1)
        if os.environ.get(places.HOOKS_SWITCH) == "off":
            return
        scope = _scope(self.host, flags)
        self.stage = "finding the memory"
        if not self.find_memory(named, scope, payload):
            return
        if len(payload) > wire.LARGEST_PAYLOAD:
            raise _Skip(f"The host sent over {wire.LARGEST_PAYLOAD >> 20} MB, which was ignored.")
        self.stage = "waiting for the watcher"
        verdict = self.ask_watcher(scope, payload)
        if verdict != "answered":
            self.stage = "answering without a watcher"
            from indexer.hosts.no_watcher import answer_without_watcher

            answer_without_watcher(self.root, self.host, scope, payload, verdict, self.print)

    def find_memory(self, named: str, scope: wire.HookScope, payload: bytes) -> bool:
        """Set the root of the workspace that the hook is for. It must be one that this user has adopted."""
        folder = scope.started_in or _field(payload, "cwd") or _field(payload, "workspaceDir")
        folder = os.path.realpath(folder) if os.path.isabs(folder) and "\0" not in folder else ""
        if named:
            root = resolving.named_memory(os.path.realpath(os.path.expanduser(named)), folder)
            if root and os.path.isdir(root) and whereabouts.is_adopted(root):
                self.root = root
                return True
        else:
            self.root = (folder and resolving.adopted_memory(folder)) or _beside_the_transcript(payload)
            if self.root:
                return True
            root = folder and places.nearest_workspace(folder)
        has_told = self.tell_of_lost_memory(named, root or "", payload)
        if not (named or has_told) and ROWS[self.host].has_projects:
            self.root, scope.is_personal_only = _personal_memory(), True
        if self.root or scope.is_by_setup:  # For the hook of every project, a folder without memory is no fault.
            return bool(self.root)
        if named or root:
            raise _Skip(f"{root or folder}: has not been adopted, so the hook does nothing there. {_RUN_INIT}")
        raise _Skip("No workspace at or above the host's working folder. Name one with -w.")

    def tell_of_lost_memory(self, named: str, root: str, payload: bytes) -> bool:
        """Tell the user, as a session starts, if a memory that was in use here is no longer. Returns whether it did."""
        if not ROWS[self.host].has_projects or _field(payload, "hook_event_name") != "SessionStart":
            return False
        if root and whereabouts.is_replaced(root) and whereabouts.adoption_in(places.state_of(root)) != places.LEFT:
            cause = f"{root} is not the folder that was adopted there. {_RUN_INIT}"
        elif named and not root:
            cause = f"This folder is a copy, and its hooks name the original's memory. {_RUN_INIT}"
        elif named and not os.path.isdir(root):
            cause = f"{root} is gone. If it has moved, run `memidx init` where it is now."
        else:
            return False
        import json

        self.print(json.dumps({"systemMessage": f"memidx recalls nothing: {cause}"}).encode())
        return True

    def ask_watcher(self, scope: wire.HookScope, payload: bytes) -> str:
        """Print the watcher's answer. Returns "answered", "absent", or its reason for declining."""
        try:
            connection = wire.connect(self.root, _WAIT_FOR_WATCHER)
        except OSError:
            return "absent"
        try:
            try:
                connection.sendall(wire.request(self.host, scope.for_the_socket(), payload))
                verdict, _, output = wire.receive(connection).partition(b"\n")
            except OSError:
                self.log("The watcher did not answer. Run `memidx watch --stop`; a new one starts by itself.")
                return "hung"
            if verdict == b"answered":
                self.print(output)
                try:  # noqa: SIM105 (contextlib is slow to import)
                    connection.sendall(b"!")  # Only now does the text count as sent.
                except OSError:
                    pass
            return verdict.decode("ascii", "replace")
        finally:
            connection.close()


def _field(payload: bytes, name: str) -> str:
    """A string from the JSON, by the C scanner alone: importing `json` would double the hook's time."""
    from _json import scanstring

    text = payload.decode("utf-8", "replace")
    rest = text.partition(f'"{name}"')[2][:5000].lstrip(" \t\r\n:")
    try:
        return scanstring(rest, 1)[0] if rest.startswith('"') else ""
    except ValueError:
        return ""


def _scope(host: str, flags: set[str]) -> wire.HookScope:
    scope = wire.HookScope(os.environ.get("MEMIDX_BRANCH", ""), os.environ.get("MEMIDX_NAMESPACE", ""))
    scope.is_by_setup, scope.is_by_plugin = bool(flags), places.BY_PLUGIN in flags
    if ROWS[host].reads_claude_variables:
        scope.has_auto_memory = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") != "1"
        scope.claude_home, scope.started_in = places.claude_home(), os.environ.get("CLAUDE_PROJECT_DIR", "")
    return scope


def _beside_the_transcript(payload: bytes) -> str:
    """Claude Code's memory folder, where that has been adopted and its project is not known."""
    transcript = _field(payload, "transcript_path")
    if not os.path.isabs(transcript) or "\0" in transcript:
        return ""
    root = os.path.realpath(os.path.join(os.path.dirname(transcript), "memory"))
    record = whereabouts.record_of(root)
    return root if whereabouts.is_adopted(root) and not (record and record.projects) else ""


def _personal_memory() -> str:
    """The personal workspace, or nothing. Parsing the user's config is slow, so its answer is kept until it changes."""
    try:
        status = os.stat(places.config_file())
    except OSError:
        return ""
    stamp = f"{status.st_ino} {status.st_ctime_ns} {status.st_size}"
    known_at, _, root = places.start_of(os.path.join(places.state_home(), places.PERSONAL)).partition("\0")
    if known_at != stamp:
        from indexer.config.personal import remember_for_hooks

        root = remember_for_hooks(stamp)
    if root and not os.path.isdir(root):
        root = resolving.moved_to(root) or ""
    return root if root and whereabouts.is_adopted(root) else ""


def main() -> None:
    run = _Run()
    try:
        _thread.start_new_thread(run.keep_deadline, ())
        run.keep_deadline_by_signal()
        if sys.argv[1:] in (["-h"], ["--help"]):
            run.print(_USAGE.encode())
        else:
            run.run(sys.argv[1:])
    except _Skip as skip:
        run.log(str(skip))
    except BaseException as error:
        run.log(f"{type(error).__name__} while {run.stage}.")
    finally:
        os._exit(0)  # Also skips the interpreter's slow shutdown.


if __name__ == "__main__":
    main()
