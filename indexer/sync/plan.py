"""Works out what a sync would write, without writing."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from indexer.config.settings import FILE_NAME, disputes
from indexer.config.templates import phrases, template
from indexer.errors import NewerFormat
from indexer.notes import region
from indexer.notes.layout import INDEX_FILE, misnamed_files
from indexer.notes.model import Note
from indexer.notes.outline import conflicts
from indexer.notes.parse import retired_headings
from indexer.notes.scan import scan
from indexer.sync import saved_notes
from indexer.sync.line_words import Keywords
from indexer.sync.listed_topics import listed_topics
from indexer.sync.listing import Room, index_lines
from indexer.sync.move_plan import Move, plan_move
from indexer.sync.moving import line_identity
from indexer.sync.page import Page, generated_lines, line_key, take_apart
from indexer.sync.profile import profile_of
from indexer.sync.staying import Size
from indexer.text.encoding import decode
from indexer.text.size import split_lines, utf16_units
from indexer.workspace_files import WorkspaceFiles

Moves = Literal["allowed", "if crowded", "none"]

SUMMARY_CHARS, SUMMARY_LINES = 400, 4  # Set aside whatever the topic is, so that a turn never changes the index.
_NEWER_INDEX = re.compile(r"^<!-- memidx:begin v=(\d+) -->", re.MULTILINE)  # A marker without one is of version 1.
_FRAME_CHARS, _FRAME_LINES = 60, 3  # The markers and the blank line above them.
_SMALLEST_INDEX_CHARS, _SMALLEST_INDEX_LINES = 100, 1  # A count of the topics.


@dataclass
class Plan:
    index_before: bytes | None
    index_after: bytes | None
    content_before: bytes | None = None
    content_after: bytes | None = None
    drift: bool = False  # MEMORY.md is out of date in more than its topic summary.
    stuck: bool = False  # It has drifted, and may not be rewritten.
    crowded: bool = False  # Hand-written text leaves the index under a quarter of the budget.
    listing: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # The notes that the listing draws on.
    moves: list[Move] = field(default_factory=list)
    rescued: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def open_page(files: WorkspaceFiles, text: str, rendered: list[str] | None = None) -> Page:
    """A text of MEMORY.md as a page. Lines count as generated if the journal, git or `rendered` has them."""
    if newer := _NEWER_INDEX.search(text):
        raise NewerFormat(f"{INDEX_FILE}'s index", newer[1])

    def known() -> set[str]:
        lines = list(rendered or [])
        if "memidx" in text:
            lines += [line for data in files.git.versions(INDEX_FILE) for line in generated_lines(decode(data).text)]
        return {*files.history.journal.generated, *map(line_key, lines)}

    return take_apart(text, known)


def plan_sync(files: WorkspaceFiles, moves: Moves, summary: list[str], muted: Collection[str]) -> Plan:
    layout = files.layout
    found = scan(layout)
    notes = saved_notes.parsed(files, found)
    before = files.writer.read(INDEX_FILE)
    plan = Plan(before, before, warnings=found.warnings + [text for note in notes.values() for text in note.warnings])
    plan.warnings += disputes(files.writer.read(FILE_NAME) or b"")
    decoded = decode(template(layout.settings.language, INDEX_FILE).encode() if before is None else before)
    if layout.kind == "hermes" or (decoded.doubt and "memidx:begin" not in decoded.text):
        return plan
    plan.warnings += misnamed_files(layout)
    is_merged = decoded.text.count("memidx:end") > 1
    if not is_merged:  # Until this sync has sorted them out, the other side's generated lines look hand-written.
        plan.warnings += _pointers_to_withdrawn(notes, found.excluded)
    ignored = files.git.ignored([*files.memory_files, *notes])
    if INDEX_FILE not in ignored:
        blocks = (block for path in ignored & notes.keys() for block in notes[path].blocks)
        unpublished = tuple({name[:80] for block in blocks for name in (block.topic, block.former) if name})
        if summary and summary[0].endswith(unpublished):
            summary = []
        notes = {path: note for path, note in notes.items() if path not in ignored}
    page = open_page(files, decoded.text)
    if page.rescued:  # Perhaps a region that this machine never saw. What we would write now is ours as well.
        unedited = Page([line for line in page.lines if line.rstrip("\r\n") not in page.rescued], page.newline)
        page = open_page(files, decoded.text, listing_of(files, unedited, notes, muted))
    _drop_retired_again(page, notes.get(layout.content_file), is_merged)
    plan.rescued = page.rescued
    chars_left, lines_left = _room(files, page)
    plan.crowded = chars_left < layout.settings.index_chars / 4 or lines_left < layout.settings.index_lines / 4
    if not decoded.doubt and (moves == "allowed" or (moves == "if crowded" and plan.crowded)):
        chars, lines = _reserved(files)
        move = plan_move(
            files, page, notes, ignored, Size(chars - _SMALLEST_INDEX_CHARS, lines - _SMALLEST_INDEX_LINES)
        )
        plan.warnings += move.warnings
        if move.moves:
            plan.content_before, plan.content_after, plan.moves = move.content_before, move.content_after, move.moves
    plan.listing = listing_of(files, page, notes, muted)
    plan.sources = [path for path, note in notes.items() if note.blocks]
    text = page.text(plan.listing, summary if layout.settings.summary_in_index else [])
    plan.index_after = before if decoded.doubt else decoded.encode(text)
    plan.drift = before is None or (text != decoded.text and page.text(plan.listing, page.summary) != decoded.text)
    plan.stuck = plan.drift and bool(decoded.doubt)
    if utf16_units(text) > layout.settings.index_chars or len(split_lines(text)) > layout.settings.index_lines:
        fix = "Shorten the sections that cannot move." if moves == "allowed" else "Run `memidx sync`."
        plan.warnings.append(f"{INDEX_FILE}: is over its budget, so a host may cut it. {fix}")
    if next(conflicts([line.rstrip("\r\n") for line in page.lines]), None):
        plan.warnings.append(f"{INDEX_FILE}: holds an unresolved git conflict; both sides are searched. Resolve it.")
    return plan


def _drop_retired_again(page: Page, content: Note | None, is_merged: bool) -> None:
    """Take out retired lines that a merge brought back, as when two clones' reviews retired neighbouring lines.

    They are safe in the content file.
    """
    found = list(conflicts([line.rstrip("\r\n") for line in page.lines]))
    blocks = content.blocks if content and (found or is_merged) else []
    retired = {
        line_identity(line).removeprefix("- ")
        for block in blocks
        if block.topic in retired_headings()
        for line in block.text.split("\n")
    }
    if not retired:
        return
    dropped = {
        number
        for number, line in enumerate(page.lines)
        if line.strip() and line_identity(line).removeprefix("- ") in retired
    }
    for markers in found:  # A conflict goes whole or not at all.
        span = set(range(markers[0], markers[-1] + 1))
        if all(number in dropped or not page.lines[number].strip() for number in span.difference(markers)):
            dropped |= span
        else:
            dropped -= span
    page.lines = [line for number, line in enumerate(page.lines) if number not in dropped]
    if page.slot is not None:
        page.slot -= sum(number < page.slot for number in dropped)


def published_notes(files: WorkspaceFiles) -> dict[str, Note]:
    """The notes that the index may list: all, except those that git ignores while it does not ignore MEMORY.md."""
    notes = saved_notes.parsed(files, scan(files.layout))
    ignored = files.git.ignored([INDEX_FILE, *notes])
    return notes if INDEX_FILE in ignored else {path: note for path, note in notes.items() if path not in ignored}


def _pointers_to_withdrawn(notes: dict[str, Note], excluded: list[str]) -> list[str]:
    """A warning for each hand-written index line that links to a private or excluded note."""
    if INDEX_FILE not in notes:
        return []
    withdrawn = {*excluded, *(path for path, note in notes.items() if note.private)}
    return [
        f"{INDEX_FILE}:{block.start_line}: this hand-written line links to a private or excluded note. Remove the line."
        for block in notes[INDEX_FILE].blocks
        if block.target.partition("#")[0].removeprefix("./") in withdrawn
    ]


def _reserved(files: WorkspaceFiles) -> tuple[int, int]:
    """MEMORY.md's budget in characters and lines, less what the markers and the summary take."""
    settings = files.layout.settings
    chars, lines = (SUMMARY_CHARS, SUMMARY_LINES) if settings.summary_in_index else (0, 0)
    return settings.index_chars - chars - _FRAME_CHARS, settings.index_lines - lines - _FRAME_LINES


def _room(files: WorkspaceFiles, page: Page) -> tuple[int, int]:
    """The characters and lines left for the index, counted so that line ends and our own blank line do not matter."""
    written = Page(page.lines, page.newline, page.slot).text([], [])
    lines = [line.rstrip("\r\n") for line in split_lines(written) if not region.is_marker(line)]
    chars, count = _reserved(files)
    return chars - sum(utf16_units(line) + 2 for line in lines), count + 1 - len(lines)


def listing_of(files: WorkspaceFiles, page: Page, notes: dict[str, Note], muted: Collection[str]) -> list[str]:
    """The lines of the profile and the index that belong in this page."""
    # Only what is written by hand can stand in for an index line.
    by_hand = files.note_cache.parse(files.layout, INDEX_FILE, page.text([], []).encode())
    topics = listed_topics(files.layout, {**notes, INDEX_FILE: by_hand})
    language, room = files.layout.settings.language, Room(*_room(files, page))
    profile = profile_of(notes.values(), muted).lines(language)
    if not room.holds([*profile, phrases(language)["index_intro"]]):
        profile = []
    if not topics and any(block.target for block in by_hand.blocks):
        return [*profile, phrases(language)["index_intro"]]
    keywords = Keywords(files.layout.settings.keywords, files.note_cache.keywords)
    lines = index_lines(files.layout, topics, keywords, room.less(profile))
    files.note_cache.keywords = keywords.chosen
    return [*profile, *lines]
