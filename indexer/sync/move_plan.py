"""Works out what a move out of MEMORY.md would write, and checks that it is safe."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from indexer.config.templates import phrases, template
from indexer.errors import MemidxError
from indexer.notes.front_matter import read_front_matter
from indexer.notes.layout import INDEX_FILE
from indexer.notes.links import rebase
from indexer.notes.model import Note
from indexer.notes.outline import conflicts
from indexer.notes.scan import is_excluded
from indexer.recall.topic_file import one_line
from indexer.sync import overflow, staying
from indexer.sync.moving import missing_lines, move_into
from indexer.sync.overflow import Overflow, Piece
from indexer.sync.page import Page
from indexer.sync.staying import Size
from indexer.sync.warmth import Warmth
from indexer.text.encoding import Decoded, decode
from indexer.text.size import split_lines
from indexer.workspace_files import WorkspaceFiles

_RULE_QUOTED = 100  # Characters.


@dataclass(frozen=True)
class Move:
    topic: str
    lines: int
    reason: str
    rules: tuple[str, ...] = ()  # The start of each line among them that reads like a rule.


@dataclass
class PlannedMove:
    content_before: bytes | None = None
    content_after: bytes | None = None
    moves: list[Move] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def plan_move(
    files: WorkspaceFiles, page: Page, notes: dict[str, Note], ignored: set[str], budget: Size
) -> PlannedMove:
    """Plan to move the text that MEMORY.md has no room for. `page` and `notes` become as they will be after that."""
    layout, path = files.layout, files.layout.content_file
    if page.slot is None:
        # Count the blank line that will stand above the index, or the next sync would find one line too many.
        laid_out = split_lines(page.text([], []))[:-2]
        page.lines, page.slot = laid_out, len(laid_out)
    plan, warmth = PlannedMove(), Warmth(files, notes)
    left: list[tuple[Overflow, Piece, str]] = []
    # What is left can read differently, as when two lists now touch, so it is weighed again until nothing moves.
    while pieces := staying.choose(source := Overflow(page.lines), layout.settings, budget, warmth):
        if len(source.remaining()) >= len(page.lines):
            break
        if plan.content_after is None:
            plan.content_before = files.writer.read(path)
        stored = plan.content_before if plan.content_after is None else plan.content_after
        content = decode(template(layout.settings.language, "MEMORY_FULL.md").encode() if stored is None else stored)
        if obstacle := obstacle_to_move(files, INDEX_FILE, source, content, ignored):
            plan.warnings.append(f"{INDEX_FILE}: has too much hand-written text, but none can move: {obstacle}")
            break
        generic = not source.title or re.search(r"memory|記憶|记忆", source.title, re.IGNORECASE)
        loose_topic = phrases(layout.settings.language)["loose_text"] if generic else source.title
        text = move_into(source, INDEX_FILE, content.text, path, loose_topic)
        rebased = rebase(page.lines, INDEX_FILE, path)
        if missing_lines([rebased[number] for number in source.removed] + split_lines(content.text), text):
            raise MemidxError(f"{INDEX_FILE}: a move to {path} failed its check, so nothing moved. Please report this.")
        plan.content_after = content.encode(text)
        page.lines, page.slot = source.remaining(), len(source.remaining(page.slot))
        left += [(source, piece, source.topic_of(piece) or loose_topic) for piece in pieces]
    plan.moves = _moves(left)
    if plan.content_after is not None and (path not in ignored or INDEX_FILE in ignored):
        notes[path] = files.note_cache.parse(layout, path, plan.content_after)
    for rank, what in ((overflow.POINTER, "Hand-written index lines"), (overflow.STANDING, "Standing rules")):
        if any(move.reason == overflow.REASONS[rank] for move in plan.moves):
            plan.warnings.append(
                f"{INDEX_FILE}: {what} had to move to {path} to keep the budget, and are no longer in every prompt. "
                "Mark the sections that matter most with <!-- memidx:keep -->, or raise index_chars and index_lines."
            )
    return plan


def _moves(left: list[tuple[Overflow, Piece, str]]) -> list[Move]:
    """The pieces that leave, each given with its file and topic, summed up by topic and reason."""
    lines: Counter[tuple[str, int]] = Counter()
    rules = defaultdict(list)
    for source, piece, topic in left:
        said = source.said(piece)
        lines[topic, piece.left_as] += sum(1 for line in said.split("\n") if line)
        if piece.rank in (overflow.INSTRUCTION, overflow.STANDING) and any(map(str.isalnum, said)):
            rules[topic, piece.left_as].append(one_line(said.lstrip("-*+ "), _RULE_QUOTED))
    return [
        Move(topic, count, overflow.REASONS[rank], tuple(rules[topic, rank])) for (topic, rank), count in lines.items()
    ]


def obstacle_to_move(
    files: WorkspaceFiles, source_path: str, source: Overflow, content: Decoded, ignored: set[str]
) -> str:
    """Why a move into the content file could lose, hide or expose text. Empty if it is safe."""
    path = files.layout.content_file
    if content.doubt:
        return f"{path} {content.doubt}. Save it as UTF-8."
    if next(conflicts(source.bare), None):
        return "it holds a git conflict. Resolve it."
    if is_excluded(files.layout, path) or read_front_matter(split_lines(content.text)).private:
        return f"{path} is excluded or private, so the text would not be found there. Include it."
    if is_excluded(files.layout, source_path) or read_front_matter(source.lines).private:
        return "it is excluded or private, and the text would be searchable elsewhere. Shorten it by hand."
    if source_path in ignored and path not in ignored:
        return f"git ignores it but not {path}, so the text could be published. Ignore both or neither."
    if path in ignored and source_path not in ignored:
        return f"git ignores {path} but not it, so the text would leave the repository. Ignore both or neither."
    return ""
