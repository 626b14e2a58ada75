"""`memidx-hook HOST [-w DIR]`: hands a host's JSON to the watcher and prints the answer.

It runs before every prompt, so it imports next to nothing. Whatever goes wrong, it exits 0 in time: exit 2 would block
the user's prompt, and a slow hook delays it.
"""

import _thread
import os
import sys
import time

from indexer import places, wire

HOSTS = ("claude-code", "codex", "openclaw")
_DEADLINE = 1.7  # Seconds for the whole process.
_WAIT_FOR_WATCHER = 0.8  # Leaves time to answer without it.
_USAGE = f"""Usage: memidx-hook HOST [-w DIR]

  Reads a hook's JSON on stdin and prints what the agent should be told.
  HOST is one of {", ".join(HOSTS)}. `memidx connect HOST` sets this up.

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
        if len(arguments) != 1 or arguments[0] not in HOSTS:
            raise _Skip(f"Wrong arguments. The command is: memidx-hook {'|'.join(HOSTS)} [-w DIR]")
        self.host = arguments[0]
        payload = sys.stdin.buffer.read(wire.LARGEST_PAYLOAD + 1)
        if os.environ.get(places.HOOKS_SWITCH) == "off":
            return
        if b'"PostToolUse"' in payload and b".md" not in payload:
            return  # Most tool calls touch no note.
        self.root = _workspace(named, payload)
        if len(payload) > wire.LARGEST_PAYLOAD:
            raise _Skip(f"The host sent over {wire.LARGEST_PAYLOAD >> 20} MB, which was ignored.")
        scope = wire.HookScope(os.environ.get("MEMIDX_BRANCH", ""), os.environ.get("MEMIDX_NAMESPACE", ""))
        self.stage = "waiting for the watcher"
        verdict = self.ask_watcher(scope, payload)
        if verdict != "answered":
            self.stage = "answering without a watcher"
            from indexer.hosts.no_watcher import answer_without_watcher

            answer_without_watcher(self.root, self.host, scope, payload, verdict, self.print)

    def ask_watcher(self, scope: wire.HookScope, payload: bytes) -> str:
        """Print the watcher's answer. Returns "answered", "absent", or its reason for declining."""
        try:
            connection = wire.connect(self.root, _WAIT_FOR_WATCHER)
        except OSError:
            return "absent"
        try:
            try:
                connection.sendall(wire.request(self.host, scope.field(), payload))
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


def _likely_workspaces(payload: bytes) -> list[str]:
    found = []
    start = _field(payload, "cwd") or _field(payload, "workspaceDir")
    if start and (nearest := places.nearest_workspace(start)):
        found.append(nearest)
    if transcript := _field(payload, "transcript_path"):  # Claude Code's memory folder lies beside it.
        found.append(os.path.dirname(transcript) + "/memory")
    return found


def _workspace(named: str, payload: bytes) -> str:
    """The root of the workspace that the hook is for. It must be one that this user has adopted."""
    candidates = [os.path.expanduser(named)] if named else _likely_workspaces(payload)
    for candidate in candidates:
        root = os.path.realpath(candidate)
        if places.is_adopted(root):
            return root
    for candidate in candidates:
        if named or os.path.isdir(candidate):
            raise _Skip(f"{candidate}: has not been adopted, so the hook does nothing there. Run `memidx init` in it.")
    raise _Skip("No workspace at or above the host's working folder. Name one with -w.")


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
