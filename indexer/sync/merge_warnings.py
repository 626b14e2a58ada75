"""Git merges the memory files by keeping both sides. That can bring back a line which one side had removed."""

from indexer.notes.parse import bare_lines
from indexer.sync.page import generated_lines
from indexer.text.encoding import decode
from indexer.workspace_files import WorkspaceFiles

_LINES_NAMED = 8


def warnings(files: WorkspaceFiles) -> list[str]:
    """Entries are left out, since their ids settle which version holds."""
    found = []
    for path in files.memory_files:
        if texts := [decode(data).text for data in files.git.sides_of_merge(path)]:
            base, ours, theirs = (set(bare_lines(text)) for text in texts)
            removed = base - (ours & theirs) - set(generated_lines(texts[0]))
            lines = enumerate(bare_lines(decode(files.writer.read(path) or b"").text), 1)
            if back := [str(n) for n, line in lines if line in removed and line.strip() and "<!-- memidx" not in line]:
                found.append(
                    f"{path}:{','.join(back[:_LINES_NAMED])}: one side of the last merge had removed or changed this "
                    "text, and git kept it. Check it."
                )
    return found
