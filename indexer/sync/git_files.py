"""Our lines in .gitignore and .gitattributes. Bytes are spliced, since git itself reads these files as bytes."""

import re

from indexer.config.settings import FILE_NAME
from indexer.notes.layout import INDEX_FILE, TOPIC_FILE, Layout
from indexer.storage.git import Git

IGNORE, ATTRIBUTES = NAMES = (".gitignore", ".gitattributes")

_OUR_LINES = re.compile(
    rb"^# memidx\r?\n(?:/(?:memory/)?(?:MEMORY_TOPIC\.md|index_state\.json|REVIEW\.md"
    rb"|(?:MEMORY(?:_FULL)?\.md|memidx\.toml|last_hit\.txt|(?:audit|index_cues)\.jsonl) merge=union)(?:\r?\n|\Z))*",
    re.MULTILINE,
)


def wanted_lines(layout: Layout, git: Git, track_state: bool) -> dict[str, list[str]]:
    optional = [] if track_state else [path for path in (TOPIC_FILE, layout.state_file) if not git.is_tracked(path)]
    wanted = {IGNORE: [f"/{path}" for path in (*optional, layout.review_file)]}
    if layout.kind != "hermes":
        # Any two changes to the index would conflict on its checksum. The next sync sorts out what a union leaves.
        merged = (
            INDEX_FILE,
            layout.content_file,
            FILE_NAME,
            layout.last_hits_file,
            layout.audit_file,
            layout.cues_file,
        )
        wanted[ATTRIBUTES] = list(map(union_line, merged))
    return wanted


def union_line(path: str) -> str:
    return f"/{path} merge=union"


def with_further_line(data: bytes | None, line: str) -> bytes | None:
    """A file with one more line among ours. One that has none of ours stays as it is."""
    ours = _OUR_LINES.search(data or b"")
    if data is None or ours is None or line.encode() in data:
        return data
    return with_our_lines(data, [*ours[0].decode().splitlines()[1:], line], rewrite=True)


def with_our_lines(data: bytes | None, lines: list[str], rewrite: bool) -> bytes | None:
    """A file with our lines added. Earlier ones stay as they are unless `rewrite` is set: the user may prune them."""
    data = data or b""
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    block = b"".join(line.encode() + newline for line in ["# memidx", *lines])
    if _OUR_LINES.search(data):
        return _OUR_LINES.sub(lambda _: block, data, count=1) if rewrite else data
    if data and not data.endswith(b"\n"):
        data += newline
    return data + block


def without_our_lines(data: bytes | None) -> bytes | None:
    """A file without our lines, or None if they were all that it held."""
    if data is None or not _OUR_LINES.search(data):
        return data
    return _OUR_LINES.sub(b"", data) or None
