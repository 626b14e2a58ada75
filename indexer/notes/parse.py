"""One file's text to its topics and blocks."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from indexer import clock
from indexer.config.templates import LANGUAGES, phrases
from indexer.errors import NewerFormat
from indexer.notes import host_text, region, retired, topics
from indexer.notes.cutting import Passage, cut
from indexer.notes.front_matter import FrontMatter, read_front_matter
from indexer.notes.layout import INDEX_FILE, is_content_file
from indexer.notes.model import (
    BETWEEN_HEADINGS,
    LABEL,
    MACHINE,
    PROMOTED,
    WRITTEN,
    Block,
    Note,
    find_date,
    is_bare_date,
    is_unclear_date,
    without_dates,
)
from indexer.notes.outline import Placed, conflicts, name_of, place, sections
from indexer.notes.record import FORGOTTEN, TIME_FIELDS
from indexer.notes.retired_words import may_hold_retired
from indexer.notes.topics import Home
from indexer.text import frames
from indexer.text.secrets import mask, mask_misread, mask_private_keys
from indexer.text.secrets.labels import is_label_of_section
from indexer.text.size import split_lines, well_formed, width

Cuts = dict[tuple[str, str], list[Passage]]  # A section's label of a secret and its body, to its passages.

_READ_FOR_HEADER = 100_000
_DESCRIBING_KEYS = ("description", "summary", "tags", "aliases", "keywords")
# The link is looked for once in each word, however many "](" the word has.
_GENERATED_HEAD = r"\[(?:.*\s)?(?>\S*?\]\()[^\s（]{2,}+(?<=\))|[^\s（]++(?<=\.md)"
_GENERATED_LINE = re.compile(rf"- (?:{_GENERATED_HEAD})(?: ?[(（][^()（）]{{1,20}}[)）])?(?: — .*)?|.*`memidx search.*")
_HEADING_THAT_IS_A_FACT = 32  # Width from which a heading with nothing under it is worth recalling.


def bare_lines(text: str) -> list[str]:
    """A text's lines without their ends."""
    return [line.rstrip("\r\n") for line in split_lines(text)]


def visible_lines(text: str, header: FrontMatter, is_index: bool) -> list[str]:
    """The lines without their ends, with everything blanked that is not the user's own prose."""
    lines = bare_lines(text)
    hidden = set(range(header.length))
    if "<<<<<<<" in text:
        hidden.update(number for markers in conflicts(lines) for number in markers)
    if frames.OPEN in text or ".md:" in text:
        hidden.update(frames.echoed_lines(lines))
    if "memidx:" in text:
        for found in region.find_regions(lines):
            hidden.update(
                number
                for number in range(found.start, found.end)
                if found.intact or (is_index and _looks_generated(lines[number]))
            )
    for number in hidden:
        lines[number] = ""
    return lines


def _looks_generated(line: str) -> bool:
    """Whether a line in an edited region looks like ours. Until a sync sorts the region out, the rest is searchable."""
    return region.is_marker(line) or bool(_GENERATED_LINE.fullmatch(line)) or region.rolled_up_names(line) is not None


def parse_note(
    path: str, text: str, limit: int, cuts: Cuts | None = None, may_be_misread: bool = False, language: str = "en"
) -> Note:
    """A file's text as a note. `cuts` carries work over from the last parse of the same file, and is updated."""
    header = read_front_matter(split_lines(text[:_READ_FOR_HEADER]))
    if header.private:
        return Note(path, private=True, warnings=[f"{path}:{header.fault}"] if header.is_mangled else [])
    header.values = {key: well_formed(value) for key, value in header.values.items()}  # YAML has escapes.
    text = mask_misread(text) if may_be_misread else mask_private_keys(text)
    path_date = find_date(path)
    stated_date = header.values.get("updated") or header.values.get("date", "")
    written_date = find_date(stated_date)
    note = Note(path, path_date, warnings=[f"{path}:{mask(header.fault)}"] if header.fault else [])
    note.branch = header.values.get("branch", "").strip()
    note.imported_from = name_of(header.values.get("imported_from", ""))
    lines = visible_lines(text, header, path == INDEX_FILE)
    is_memory_file = path == INDEX_FILE or is_content_file(path)
    title, placed = place(sections(lines), by_heading=is_memory_file or bool(path_date))
    stem = posixpath.splitext(posixpath.basename(path))[0]
    stated_name = name_of(header.values.get("name") or header.values.get("title", "")) or title
    written_name = stated_name or name_of(stem) or "?"
    other = phrases(language)["other_notes"]
    if is_memory_file:
        note.name, homes = written_name, topics.homes_in_memory_file(placed, lines, written_name, other)
    elif path_date:
        note.name, is_titled = topics.name_of_day(path, stated_name, path_date)
        homes = topics.homes_in_day(placed, lines, note.name, is_titled)
    else:
        note.name = topics.name_of_note(path, stated_name)
        homes = [Home(note.name, spot.subheadings) for spot in placed]
    described = [] if is_memory_file else _describing(path, written_name, title, header)
    note.description = mask(header.values.get("description") or header.values.get("summary", ""))[:500]
    note.tags = mask(" ".join(header.values.get(key, "") for key in _DESCRIBING_KEYS[2:]))[:500]
    is_report = host_text.is_report_path(path) or host_text.is_report_heading(title)
    has_marks = may_hold_retired(text)
    withdrawn = _retired_sections(lines, placed) if has_marks else set()
    if retired.is_retired_note(header.values):
        withdrawn = set(range(len(placed)))

    earlier, fresh = cuts or {}, Cuts()
    for number, (spot, home) in enumerate(zip(placed, homes, strict=True)):
        section, heading = spot.section, spot.topic or written_name
        body = "\n".join(lines[section.body : section.end])
        label = next(filter(is_label_of_section, (section.heading, *spot.subheadings, heading)), "")
        passages = earlier[label, body] if (label, body) in earlier else cut(body, limit, path == INDEX_FILE, label)
        fresh[label, body] = passages
        own = _names(home, heading, described)
        is_plain = is_memory_file and spot.topic and heading not in retired_headings()
        strays = topics.strays(home, passages) if is_plain and home.topic != other else set()
        date = find_date(f"{' '.join(spot.subheadings)} {spot.topic}") or path_date or written_date
        struck = _retired_passages(body, passages) if has_marks else set()
        for passage in [*_heading_passages(lines, placed, number, bool(passages)), *passages]:
            if passage.record:
                kind = passage.kind
            elif number in withdrawn or passage.start in struck:
                kind = LABEL
            else:
                kind = _kind(passage.kind, spot, is_report)
            start, end = section.body + passage.start + 1, section.body + passage.end + 1
            if passage.record and is_memory_file and not spot.subheadings:
                names = _names(Home(heading, ()), heading, described)  # An entry is filed under its very heading.
            elif passage.start in strays:
                names = _names(Home(other, spot.subheadings), heading, described)
            else:
                names = own
            topic, subheadings, context, former = names
            text_and_place = (passage.text, start, end)
            note.blocks.append(
                Block(topic, subheadings, context, *text_and_place, kind, date, passage.target, former, passage.record)
            )
    note.warnings += _revival_warnings(note) + _version_warnings(note) + _date_warnings(note, stated_date)
    if header.length:  # The header is searched too. It is recalled only where the note says nothing else.
        kind = LABEL if withdrawn or any(block.kind != LABEL for block in note.blocks) else WRITTEN
        inner = "\n".join(bare_lines(text)[1 : header.length - 1])
        date, former = path_date or written_date, "" if note.name == written_name else written_name
        note.blocks[:0] = [
            Block(note.name, "", former, passage.text, passage.start + 2, passage.end + 2, kind, date, "", former)
            for passage in cut(inner, limit, False)
        ]
    if cuts is not None:
        cuts.clear()
        cuts.update(fresh)
    return note


def _names(home: Home, heading: str, described: list[str]) -> tuple[str, str, str, str]:
    """A block's topic, subheadings, context and former name. `heading` is the H2 or title that it stands under."""
    former = "" if heading == home.topic else heading
    is_said = former in home.subheadings or former in home.topic
    context = [
        words for words in dict.fromkeys(["" if is_said else former, *described]) if words not in ("", home.topic)
    ]
    return home.topic, BETWEEN_HEADINGS.join(home.subheadings), " ".join(context)[:500], former


def _describing(path: str, name: str, title: str, header: FrontMatter) -> list[str]:
    """What is said of a whole note: by its folders, its file's name, its title and its front matter."""
    names = [*posixpath.splitext(path)[0].removeprefix("memory/").split("/"), name, title]
    # A date is matched as a date. Its numbers would make every day of the month look alike.
    subjects = (without_dates(one).strip("-_ ") for one in names if not (is_bare_date(one) or one.isdigit()))
    stated = (header.values.get(key, "") for key in _DESCRIBING_KEYS)
    return [mask(words)[:500] for words in dict.fromkeys([*subjects, *stated]) if words]


def _retired_sections(lines: list[str], placed: list[Placed]) -> set[int]:
    """The sections that are labelled as superseded, with those under them."""
    above: list[int] = []  # This section, after those that it lies under.
    labelled = set()
    trails = []
    for number, (section, *_) in enumerate(placed):
        above = [*(n for n in above if 0 < placed[n].section.level < section.level), number]
        trails.append(above)
        body = lines[section.body : section.end]
        if (section.level and retired.is_retired_heading(lines[section.start])) or retired.states_retirement(body):
            labelled.add(number)
        elif retired.is_retired_status(section.heading, body):
            labelled.add(above[-2] if len(above) > 1 else number)  # The section whose status this is.
    return {number for number, trail in enumerate(trails) if labelled.intersection(trail)}


def _retired_passages(body: str, passages: list[Passage]) -> set[int]:
    """The first lines of the passages that have nothing left. A mark may stand in the passage before."""
    live, taken = retired.split_retired(body)
    if not taken:
        return set()
    is_left = [any(map(str.isalnum, line)) for line in live.split("\n")]
    kept = {passage.start for passage in passages if any(is_left[passage.start : passage.end + 1])}
    return {passage.start for passage in passages} - kept


def _revival_warnings(note: Note) -> list[str]:
    """A warning for each forgotten entry whose text a git merge brought back."""
    forgotten = {block.record.id for block in note.blocks if block.record and block.record.status == FORGOTTEN}
    if not forgotten:
        return []
    return [
        f"{note.path}:{block.start_line}: was forgotten, and a merge brought it back. Run `memidx forget {block.id}`."
        for block in note.blocks
        if block.record and block.record.id in forgotten and block.record.content
    ]


def _version_warnings(note: Note) -> list[str]:
    """A warning for the first entry that is in a newer format, if there is one."""
    for block in note.blocks:
        if block.record and block.record.is_newer:
            error = NewerFormat(f"{note.path}:{block.start_line}", block.record.version[:10])
            return [f"{error} Until then such entries are left out."]
    return []


def _date_warnings(note: Note, stated: str) -> list[str]:
    """A warning for each unclear date: in the note's name, in its header, and in the first few entries."""
    places = []
    if is_unclear_date(note.path):
        places.append(f"{note.path}: its name's date")
    if is_unclear_date(stated):
        places.append(f"{note.path}: its `date`")
    places += islice(_unclear_entry_times(note), 3)
    return [f"{place} is no date, or could be two. Write it year first, like 2026-12-25." for place in places]


def _unclear_entry_times(note: Note) -> Iterator[str]:
    for block in note.blocks:
        if block.record:
            for name in TIME_FIELDS:
                time = block.record.get(name)
                if time and not clock.is_fine_stamp(time):
                    yield f"{note.path}:{block.start_line}: this entry's `{name}`"


def _heading_passages(lines: list[str], placed: list[Placed], number: int, has_body: bool) -> list[Passage]:
    """The passages for a heading that has no blocks under it to be found through, or says more than its name."""
    section = placed[number].section
    if not section.level:
        return []
    written = lines[section.start]
    is_title = not placed[number].topic and not placed[number].subheadings
    has_children = number + 1 < len(placed) and placed[number + 1].section.level > section.level
    says_more = len(written) > len(section.heading) + 16
    if (has_body or (has_children and not is_title)) and not says_more:
        return []
    is_fact = not (has_body or has_children or is_title) and width(section.heading) >= _HEADING_THAT_IS_A_FACT
    offset = section.start - section.body
    return [Passage(piece.text, offset, offset, WRITTEN if is_fact else LABEL) for piece in cut(written, 1200, False)]


@cache
def retired_headings() -> set[str]:
    """The headings under which a review puts the hand-written lines that it prunes. They make no topic."""
    return {phrases(language)["retired"] for language in LANGUAGES}


def _kind(kind: str, spot: Placed, in_report: bool) -> str:
    if kind == LABEL or spot.topic in retired_headings():
        return LABEL
    if in_report or host_text.is_report_heading(spot.topic) or host_text.is_report_heading(spot.section.heading):
        return MACHINE
    return PROMOTED if kind == WRITTEN and host_text.is_promoted_heading(spot.topic) else kind
