"""A session in Claude Code's or Codex's terms: its start, its prompts and its tool calls."""

from itertools import count

from helpers.hooks import added_context
from indexer.learn import inbox
from indexer.workspace import open_workspace_of

LESSONS = """# Full memory

## Building

- The mill builds with Gradle and is released each month.
- "Daemon will be stopped at the end of the build" means that the heap is too small. Set org.gradle.jvmargs.
- Never run `gradle flywayClean`: it empties the shared database.
- 报 Broken pipe while uploading 是因为 VPN 断了，重新连上再试。
- An ECONNRESET from the registry goes away with the mirror in Ghent.

## Layout

- Keep `src/ledger/Rounding.kt` free of floats, or invoices are a cent out.
- Files under generated/proto/ must not be edited by hand.
- Deploying with MILL_REGION set needs a second approval.
- The `--purge` option also removes the signing key, so ask first.
"""
_numbers = count()


class Session:
    def __init__(self, ws, name="one", host="claude-code", agent=""):
        self.ws, self.host = ws, host
        self.common = {"session_id": name, "cwd": str(ws.path), **({"agent_id": agent} if agent else {})}

    def event(self, name, **fields):
        record = {"hook_event_name": name, "prompt_id": str(next(_numbers)), **self.common, **fields}
        return added_context(self.ws, self.host, record)

    def start(self, source="startup"):
        return self.event("SessionStart", source=source)

    def say(self, text):
        """A whole turn, after which the message has been read for things to remember."""
        added = self.event("UserPromptSubmit", prompt=text)
        self.event("Stop", last_assistant_message="Done.")
        inbox.read_all(open_workspace_of(self.ws))
        return added

    def use(self, tool, path):
        return self.event("PostToolUse", tool_name=tool, tool_input={"file_path": str(self.ws.path / path)})

    def run(self, command, output=""):
        return self.event("PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=output)

    def fail(self, command, error, **fields):
        return self.event(
            "PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error, **fields
        )


def quoted(added):
    return [line[2:] for line in added.splitlines() if line.startswith("> ")]
