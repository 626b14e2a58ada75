"""The table of hosts. A row has what the hook must know before it can afford an import, and names the host's module."""


class Row:
    def __init__(self, module: str, project_hooks: str = "", folder_variable: str = "") -> None:
        self.module = module  # In `adapters`.
        self.project_hooks = project_hooks  # The file in a project that `connect` puts hooks into.
        self.folder_variable = folder_variable  # Names where it was started, if its working folder follows every `cd`.
        # Without projects it is one agent with one memory, which other people may write to.
        self.has_projects = bool(project_hooks)


ROWS = {
    "claude-code": Row("claude_code", ".claude/settings.local.json", "CLAUDE_PROJECT_DIR"),
    "codex": Row("codex", ".codex/hooks.json"),
    "gemini": Row("gemini", ".gemini/settings.json"),
    "openclaw": Row("openclaw"),
    "hermes": Row("hermes"),
}
