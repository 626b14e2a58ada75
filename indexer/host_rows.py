"""The table of hosts. A row has what the hook must know before it can afford an import, and names the host's module."""


class Row:
    def __init__(self, module: str, project_hooks: str = "", reads_claude_variables: bool = False) -> None:
        self.module = module  # In `adapters`.
        self.project_hooks = project_hooks  # The file in a project that `connect` puts hooks into.
        self.reads_claude_variables = reads_claude_variables  # Any other host may only have inherited them.
        # Without projects it is one agent with one memory, which other people may write to.
        self.has_projects = bool(project_hooks)


ROWS = {
    "claude-code": Row("claude_code", ".claude/settings.local.json", reads_claude_variables=True),
    "codex": Row("codex", ".codex/hooks.json"),
    "gemini": Row("gemini", ".gemini/settings.json"),
    "openclaw": Row("openclaw"),
    "hermes": Row("hermes"),
}
