"""Appends decisions to memidx.toml: those of a review, pins and mutes."""

from indexer.config import settings
from indexer.config.decision_lines import line_of
from indexer.config.decisions import Decision
from indexer.notes.layout import load_layout
from indexer.storage.openness import shared_mode
from indexer.text.encoding import rewritable
from indexer.text.size import line_end, terminated
from indexer.workspace_files import WorkspaceFiles


def record_decisions(files: WorkspaceFiles, decisions: list[tuple[Decision, str]]) -> None:
    """Append decisions, each with its comment, and let the rest of this command see them."""

    def appended(data: bytes | None) -> bytes:
        decoded = rewritable(settings.FILE_NAME, data)
        newline = line_end(decoded.text)
        earlier = settings.parse_settings(data or b"").review
        text = terminated(decoded.text, newline)
        for number, (decision, comment) in enumerate(decisions):
            in_same_second = sum(other.time == decision.time for other in earlier)
            text += line_of(decision, in_same_second + number, comment) + newline
        result = decoded.encode(text)
        settings.parse_settings(result)  # Settings that cannot be read would switch recall off.
        return result

    if decisions:
        # They name topics, and may quote MEMORY.md.
        files.writer.narrow(settings.FILE_NAME, shared_mode(files.layout.root, files.memory_files))
        files.writer.edit(settings.FILE_NAME, appended)
        files.layout = load_layout(files.layout.root)
