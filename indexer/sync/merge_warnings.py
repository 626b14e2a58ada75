"""Warns of lines that one side of a git merge had removed, and that came back because git keeps both sides."""

from indexer.notes.parse import bare_lines
from indexer.sync.page import take_apart
from indexer.text.encoding import decode
from indexer.workspace_files import WorkspaceFiles

_LINES_NAMED = 8


def warnings(files: WorkspaceFiles) -> list[str]:
    """A warning for each memory file in which the last commit, if it is a merge, brought lines back."""
    found = []
    for path in files.memory_files:
        if numbers := _lines_brought_back(files, path):
            found.append(
                f"{path}:{','.join(map(str, numbers[:_LINES_NAMED]))}: one side of the last merge had removed or "
                "changed this text, and git kept it. Check it."
            )
    return found


def _lines_brought_back(files: WorkspaceFiles, path: str) -> list[int]:
    """The numbers of the lines that came back. Entries are left out, since their ids settle which version holds."""
    texts = [decode(data).text for data in files.git.sides_of_merge(path)]
    if not texts:
        return []
    by_hand = "".join(take_apart(texts[0], set).lines)
    base, ours, theirs = (set(bare_lines(text)) for text in (by_hand, *texts[1:]))
    removed = base - (ours & theirs)
    lines = enumerate(bare_lines(decode(files.writer.read(path) or b"").text), 1)
    return [number for number, line in lines if line in removed and line.strip() and "<!-- memidx" not in line]
