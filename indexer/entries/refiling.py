"""Puts lines back under their own topic after git has joined two versions of the content file.

One clone adds a line at the end of a topic, and another starts a new topic at the same place. Git keeps both, and the
line may then stand under the new heading.
"""

from collections import Counter
from functools import partial

from indexer.call import Call
from indexer.entries.splicing import Splicer
from indexer.notes.outline import place, sections
from indexer.notes.parse import bare_lines
from indexer.notes.record_finding import find_records
from indexer.storage import own_files
from indexer.storage.git import Git, Join
from indexer.sync import losses
from indexer.text.encoding import decode
from indexer.workspace_files import WorkspaceFiles

Strays = dict[str, tuple[str, str]]  # A line, to the topic that it was written under and the one that git left it in.

_JOINS_REMEMBERED = 100
_LINES_NAMED = 8


def refile_after_merges(call: Call, files: WorkspaceFiles) -> list[str]:
    """Move the strayed entries, warn of other strayed lines, and return the files that changed.

    Each merge is looked at once, so a line that the user then moves stays where they put it.
    """
    path, record = files.layout.content_file, call.state_folder / "merges.json"
    joins = {f"{join.side[:12]} {join.result[:12]}": join for join in files.git.recent_joins(path)[::-1]}
    seen = own_files.load_record(record, lambda saved: list(saved.get("seen", ())), call.warn) if joins else []
    new = {name: join for name, join in joins.items() if name not in seen}
    if not new:
        return []
    strays: Strays = {}
    for join in new.values():
        strays |= _strays(files.git, path, join)
    has_changed = False
    if strays:
        losses.take_snapshots(files)
        has_changed = files.writer.edit(path, partial(_with_entries_refiled, path, strays))
        losses.take_snapshots(files, ours=True)
        if has_changed:
            call.warn(f"{path}: a git merge had left entries under another topic's heading. They were moved back.")
        call.warn(*_warnings(path, files.writer.read(path) or b"", strays))
    own_files.save_record(record, {"seen": [*seen, *new][-_JOINS_REMEMBERED:]})
    return [path] if has_changed else []


def _topics_of_lines(lines: list[str]) -> list[str]:
    _, placed = place(sections(lines), by_heading=True)
    return [spot.topic for spot in placed for _ in range(spot.section.start, spot.section.end)]


def _topic_by_line(data: bytes) -> dict[str, str]:
    """The topic of each line that a file has only once."""
    lines = bare_lines(decode(data).text)
    counts = Counter(lines)
    return {line: topic for line, topic in zip(lines, _topics_of_lines(lines), strict=True) if counts[line] == 1}


def _strays(git: Git, path: str, join: Join) -> Strays:
    """The lines that one side added, and that ended up under a heading which that side never saw."""
    base = git.merge_base(join)
    if base in ("", join.side, join.other_side):  # Then only one side had changes.
        return {}
    old = set(bare_lines(decode(git.version(base, path)).text))
    written, joined = _topic_by_line(git.version(join.side, path)), _topic_by_line(git.version(join.result, path))
    known, still_there = set(written.values()), set(joined.values())
    return {
        line: (topic, joined[line])
        for line, topic in written.items()
        if line.strip() and line not in old and line in joined and joined[line] not in known and topic in still_there
    }


def _still_astray(lines: list[str], strays: Strays) -> dict[int, str]:
    """The numbers of the strayed lines that are still where git left them, each with its own topic."""
    topics = _topics_of_lines(lines)
    return {n: strays[line][0] for n, line in enumerate(lines) if line in strays and strays[line][1] == topics[n]}


def _with_entries_refiled(path: str, strays: Strays, data: bytes | None) -> bytes | None:
    decoded = decode(data or b"")
    lines = bare_lines(decoded.text)
    astray = _still_astray(lines, strays)
    moving = [(found, astray[found.start]) for found in find_records(lines, ()) if astray.get(found.start)]
    if not moving or decoded.doubt:
        return data
    page = Splicer(path, decoded.text)
    page.move(moving)
    return decoded.encode("".join(page.lines))


def _warnings(path: str, data: bytes, strays: Strays) -> list[str]:
    """Hand-written text is not moved: where a paragraph or a code block ends is for its author to say."""
    astray = _still_astray(bare_lines(decode(data).text), strays)
    warnings = []
    for topic in dict.fromkeys(astray.values()):
        numbers = [str(number + 1) for number in astray if astray[number] == topic][:_LINES_NAMED]
        warnings.append(
            f"{path}:{','.join(numbers)}: was written under {topic or 'the title'!r}, and a git merge has left it "
            "under another heading. Move it back."
        )
    return warnings
