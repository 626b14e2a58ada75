"""What CLAUDE.md, AGENTS.md and rule files cost in every prompt, and moving their reference sections out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from indexer.config.templates import phrases, template
from indexer.errors import MemidxError
from indexer.notes import instruction_files as names
from indexer.notes.layout import CONTENT_NAME, confined
from indexer.notes.links import rebase
from indexer.reading import read_within
from indexer.storage.own_files import common_mode
from indexer.storage.writer import ChangedMeanwhile, redone_if_changed
from indexer.sync import losses
from indexer.sync.move_plan import obstacle_to_move
from indexer.sync.moving import missing_lines, move_into
from indexer.sync.overflow import INSTRUCTION, POINTER, Overflow, Piece
from indexer.sync.thoughts import chars_in
from indexer.text.chinese import simplify
from indexer.text.encoding import decode
from indexer.text.secrets import mask
from indexer.text.size import estimate_tokens, line_end, paragraph_gap, split_lines, terminated
from indexer.workspace_files import WorkspaceFiles

_WORTH_MOVING = 80  # Tokens. A section takes about 25 as a line of the index.
_MOST_INSTRUCTIONS = 1 / 3  # Of a section's text.
_SECTIONS_NAMED = 8
# An agent needs these whenever it works, and no message asks for them: recall is silent on "run the tests".
_NEEDED_UNASKED = re.compile(
    r"\b(?:commands?|build(?:ing)?|test(?:s|ing)?|lint(?:ing)?|style|conventions?|guidelines?|standards?|workflows?|"
    r"commits?|checklists?|rules?|principles?|constraints?|important|critical|do(?: not|n['’]t)s?)\b"
    r"|命令|指令|构建|建置|测试|风格|规范|惯例|约定|工作流|提交|规则|原则|注意|禁止|清单",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class InstructionFile:
    """A file that a host puts into every prompt."""

    path: str  # From the workspace, or whole if it lies outside that.
    tokens: int
    reference: list[str] = field(default_factory=list)  # The headings of the sections that could be recalled instead.
    reference_tokens: int = 0
    moved: bool = False  # Whether those have moved, or would in a dry run.


@dataclass
class Slimming:
    """One file without its reference sections, and the content file with them."""

    file: InstructionFile
    before: bytes
    after: bytes
    content_after: bytes
    moved_text: str


def files_in(project: Path) -> list[str]:
    """A project's instruction files. A link is left out, as it is commonly another name for one of the others."""
    rules = names.rules_for_every_prompt(project / names.RULES_FOLDER)
    paths = [*names.CLAUDE_FILES, names.AGENTS_FILE, names.LOCAL_FILE]
    paths += [rule.relative_to(project).as_posix() for rule in rules]
    return [path for path in paths if (project / path).is_file() and (project / path).resolve() == project / path]


def _headings(source: Overflow, section: int) -> list[str]:
    return [source.placed[number].section.heading for number in source.ancestry(section)]


def _is_reference(source: Overflow, pieces: list[Piece]) -> bool:
    text = "\n".join(map(source.said, pieces))
    # Imports and other tools' marked regions work only where they stand.
    if estimate_tokens(text) < _WORTH_MOVING or "<!--" in text or any(".md" in name for name in names.imports_in(text)):
        return False
    if any(piece.rank > POINTER for piece in pieces):
        return False
    if any(_NEEDED_UNASKED.search(simplify(heading)) for one in pieces for heading in _headings(source, one.section)):
        return False
    instructions = chars_in(source, (piece for piece in pieces if piece.rank == INSTRUCTION))
    return instructions <= _MOST_INSTRUCTIONS * chars_in(source, pieces)


def _take_reference(source: Overflow) -> list[str]:
    """Mark each outermost section that holds no rule as moving, with its subsections. Returns their headings."""
    under: dict[int, list[Piece]] = {}
    for piece in source.pieces:
        for section in source.ancestry(piece.section):
            under.setdefault(section, []).append(piece)
    headings = []
    for section, pieces in sorted(under.items()):
        if not pieces[0].moving and _is_reference(source, pieces):
            headings.append(mask(source.placed[section].section.heading))
            for piece in pieces:
                source.take(piece)
    return headings


def _described(path: str, source: Overflow, moved: bool) -> InstructionFile:
    headings = _take_reference(source)
    tokens = estimate_tokens("".join(source.lines))
    return InstructionFile(path, tokens, headings, tokens - estimate_tokens("".join(source.remaining())), moved)


def costs(project: Path, root: Path) -> Iterator[InstructionFile]:
    for path in files_in(project):
        with suppress(OSError, MemidxError):
            lines = split_lines(decode(read_within(confined(project, path))).text)
            file = _described(path if project == root else str(project / path), Overflow(lines), moved=False)
            yield InstructionFile(file.path, file.tokens) if path == names.LOCAL_FILE else file


def plan(files: WorkspaceFiles, path: str, stored: bytes | None, warnings: list[str]) -> Slimming | None:
    """Work out the move out of one file, into a content file that holds `stored`. None if nothing may move."""
    layout, target = files.layout, files.layout.content_file
    before = files.writer.read(path) or b""
    decoded = decode(before)
    source = Overflow(split_lines(decoded.text))
    file = _described(path, source, moved=True)
    if not file.reference:
        return None
    content = decode(template(layout.settings.language, CONTENT_NAME).encode() if stored is None else stored)
    obstacle = obstacle_to_move(files, path, source, content, files.git.ignored([path, target]))
    if decoded.doubt or obstacle:
        warnings.append(f"{path}: none of it can move: {obstacle or f'it {decoded.doubt}. Save it as UTF-8.'}")
        return None
    words = phrases(layout.settings.language)
    text = move_into(source, path, content.text, target, words["loose_text"])
    moved = [line for number, line in enumerate(rebase(source.lines, path, target)) if number in source.removed]
    if missing_lines(moved + split_lines(content.text), text):
        raise MemidxError(f"{path}: a move to {target} failed its check, so nothing moved. Please report this.")
    # Whoever reads the file without memidx must still find the text.
    named = ", ".join(file.reference[:_SECTIONS_NAMED]) + ("…" if len(file.reference) > _SECTIONS_NAMED else "")
    newline = line_end(decoded.text)
    rest = terminated("".join(source.remaining()), newline)
    rest += paragraph_gap(rest, newline) + words["slimmed"].format(content=target, topics=named) + newline
    return Slimming(file, before, decoded.encode(rest), content.encode(text), "".join(moved))


def plan_all(files: WorkspaceFiles, warnings: list[str]) -> list[Slimming]:
    plans: list[Slimming] = []
    # The local file is one person's, and the content file is the team's.
    for path in (path for path in files_in(files.layout.root) if path != names.LOCAL_FILE):
        stored = plans[-1].content_after if plans else files.writer.read(files.layout.content_file)
        plans += filter(None, [plan(files, path, stored, warnings)])
    return plans


def slim(files: WorkspaceFiles, path: str) -> Slimming | None:
    """Move a file's reference sections. They leave it only once they have been read back from the content file."""
    target = files.layout.content_file

    def attempt() -> Slimming | None:
        stored = files.writer.read(target)
        planned = plan(files, path, stored, [])
        if planned is None:
            return None
        files.writer.require_writable(path)
        mode = common_mode(files.layout.resolve(path), files.layout.resolve(target))
        files.writer.narrow(target, mode)
        files.writer.write(target, stored, planned.content_after, mode)
        if files.writer.read(target) != planned.content_after:
            raise ChangedMeanwhile(target)
        losses.take_snapshot(files, target, planned.content_after, ours=True)
        files.writer.write(path, planned.before, planned.after)
        return planned

    return redone_if_changed(attempt)
