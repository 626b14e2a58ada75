"""Commands that change entries: add, update, touch, success, supersede, correct, forget, extract and import.

Their arguments and result markers are those of Agent Brain's memory.sh.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

from indexer.cli.arguments import FreeTextCommand, joined, only_one, text_argument
from indexer.cli.entry_queries import conflict_lines
from indexer.cli.opening import opened, opened_with_personal
from indexer.cli.output import Notice, Result, count, one_line, prints_result

if TYPE_CHECKING:
    from indexer.entries.model import Added, Forgotten, Imported

_cues_option = click.option(
    "--cues", "--cue", multiple=True, callback=joined, metavar="A,B", help="Other words to find it by."
)
_reason_option = click.option("--reason", "named_reason", metavar="TEXT", help="The same as REASON.")


def _entry_result(entry: "Added", lines: Iterable[str], notices: Sequence[Notice] = ()) -> Result:
    """The result of a change to one entry: these lines, and then what the entry contradicts."""
    conflicts = conflict_lines(entry.conflicts) if entry.conflicts else ()
    return Result(entry, [*lines, *conflicts], notices)


def _unquoted_warning(entry: "Added", next_argument: str) -> list[Notice]:
    """A warning if only one word was stored, as happens to a text that is not put in quotes."""
    if " " in entry.content:
        return []
    return [
        Notice(
            f"Stored only {entry.content!r}, and took the next word for its {next_argument}. If they were one text, "
            "run `memidx undo` and put it in quotes."
        )
    ]


def _added_lines(entry: "Added") -> Iterator[str]:
    if entry.replaced:
        yield f"Corrected: {entry.replaced.id} -> {entry.id}"
        yield f"  Wrong: {one_line(entry.replaced.content)}"
        yield f"  Right: {one_line(entry.content)}"
        if entry.replaced.reason:
            yield f"  Reason: {one_line(entry.replaced.reason)}"
        if entry.dropped:
            from indexer.entries.model import dropped_line

            yield dropped_line(entry.dropped)
        if entry.pattern:
            yield f"ANTI_PATTERN_DETECTED: three or more corrections are tagged {entry.pattern}"
        return
    yield f"Added: {entry.id} ({entry.type})"
    if entry.duplicate:
        yield "  Duplicate: it was already stored."
    if entry.contradicts:
        yield "UNTRUSTED: it is not recalled until you trust it in `memidx review`."
    if entry.pattern:
        yield f"PATTERN_PROPOSED: {entry.pattern}"


@click.command(cls=FreeTextCommand)
@click.argument("kind", metavar="TYPE")
@click.argument("content")
@click.argument("source", default="")
@click.argument("tags", default="")
@click.argument("source_url", default="")
@click.argument("context", default="")
@click.option("--topic", metavar="NAME", help="The section to file it under. Default: the one that fits best.")
@click.option("--source", "named_source", metavar="NAME", help="The same as SOURCE.")
@click.option("--tags", "--tag", "named_tags", metavar="A,B", help="The same as TAGS.")
@click.option("--context", "named_context", metavar="TEXT", help="The same as CONTEXT: when it applies.")
@click.option("--confidence", metavar="LEVEL", help="sure, likely or uncertain. Default: by its source.")
@click.option("--imported-from", metavar="SOURCE", help="Who told you. It is checked against your own memories.")
@click.option("--happened", metavar="DATE", help="When it was so, if that is not now.")
@click.option("--claim", nargs=3, metavar="SUBJECT ATTRIBUTE VALUE", help="What it says, for an exact conflict check.")
@click.option(
    "--rests-on",
    multiple=True,
    callback=only_one,
    metavar="PATH[:A-B]",
    help="A file or its lines. When they change, the entry is stale.",
)
@click.option("--cites", multiple=True, callback=joined, metavar="ID,...", help="Entries that it rests on.")
@_cues_option
@prints_result
def add(
    kind: str,
    content: str,
    source: str,
    tags: str,
    source_url: str,
    context: str,
    topic: str | None,
    named_source: str | None,
    named_tags: str | None,
    named_context: str | None,
    confidence: str | None,
    imported_from: str | None,
    happened: str | None,
    rests_on: str | None,
    cites: str,
    cues: str,
    claim: tuple[str, str, str] | None,
) -> Result:
    """Store a fact, preference or procedure.

    TYPE is fact, preference, procedure, pattern, anti-pattern, correction, event, policy, ingested or a word of your
    own. SOURCE is user, inferred or ingested.
    "" skips an argument, and a CONTENT of - is read from standard input. With --personal, it is recalled in every
    project.

    \b
    Example:
      memidx add preference "Prefers prose over bullets" user style,formatting
    """
    with opened() as workspace:
        entry = workspace.add(
            kind,
            text_argument((content,), to_store=True),
            named_source or source,
            named_tags or tags,
            source_url,
            named_context or context,
            topic=topic,
            confidence=confidence,
            imported_from=imported_from,
            happened=happened,
            claim=claim or (),
            rests_on=rests_on,
            cites=cites.split(","),
            cues=cues,
        )
    notices = []
    if source.lower() not in ("", "user", "inferred", "ingested"):
        notices += _unquoted_warning(entry, "source")
    if entry.in_profile:
        notices.append(Notice("It is in the profile in MEMORY.md, and so in every prompt.", "note"))
    elif entry.in_profile is not None:
        advice = (
            "It is recalled only when a message matches it. The profile takes short, sure entries of your own while "
            "it has room, and `memidx review` can make some. Any other rule for every prompt belongs in MEMORY.md."
        )
        notices.append(Notice(advice, "note"))
    return _entry_result(entry, _added_lines(entry), notices)


@click.command(cls=FreeTextCommand)
@click.argument("name", metavar="ID")
@click.argument("field")
@click.argument("value")
@prints_result
def update(name: str, field: str, value: str) -> Result:
    """Change one field of an entry.

    FIELD is content, type, tags, context, confidence, source_url, memory_class, topic, happened or rests_on.

    \b
    Example:
      memidx update 3fa2 confidence sure
    """
    with opened() as workspace:
        entry = workspace.update(name, field, value)
    return _entry_result(entry, [f"Updated {entry.id}: {field} = {one_line(value)}"])


@click.command()
@click.argument("name", metavar="ID")
@prints_result
def touch(name: str) -> Result:
    """Mark an entry as accessed.

    \b
    Example:
      memidx touch 3fa2
    """
    with opened() as workspace:
        entry = workspace.touch(name)
    return Result(entry, f"Touched: {entry.id}")


@click.command(cls=FreeTextCommand)
@click.argument("name", metavar="ID")
@click.argument("context", required=False)
@prints_result
def success(name: str, context: str | None) -> Result:
    """Note that an entry was applied with success.

    The third success makes it sure. CONTEXT is accepted and not kept.

    \b
    Example:
      memidx success 3fa2
    """
    with opened() as workspace:
        entry = workspace.success(name)
    lines = []
    if entry.replaced:
        lines.append(f"Auto-upgraded: {entry.id} from {entry.replaced.confidence} to {entry.confidence}")
    lines.append(f"Success recorded: {entry.id} (total: {entry.success_count})")
    return _entry_result(entry, lines)


@click.command(cls=FreeTextCommand)
@click.argument("old", metavar="OLD_ID")
@click.argument("new", metavar="NEW_ID")
@click.argument("reason", default="")
@_reason_option
@prints_result
def supersede(old: str, new: str, reason: str, named_reason: str | None) -> Result:
    """Strike out an entry in favour of another.

    OLD_ID may be a search hit's.

    \b
    Example:
      memidx supersede 3fa2 9c41 "Changed jobs"
    """
    with opened_with_personal() as memories:
        entry = memories.on_entry(old, lambda holder: holder.supersede(old, new, named_reason or reason))
    return _entry_result(entry, [f"Superseded {entry.replaced.id if entry.replaced else old} -> {entry.id}"])


@click.command(cls=FreeTextCommand)
@click.argument("wrong", metavar="ID")
@click.argument("right")
@click.argument("reason", default="")
@click.argument("tags", default="")
@_reason_option
@_cues_option
@prints_result
def correct(wrong: str, right: str, reason: str, tags: str, named_reason: str | None, cues: str) -> Result:
    """Store what is right, and strike out what was wrong.

    ID may be a search hit's, so a hand-written bullet can be corrected too. If RIGHT speaks of one clause, the others
    stay. Otherwise it replaces all of them, and the output names what is no longer in memory.

    \b
    Example:
      memidx correct 3fa2 "Team uses Vitest" "Jest was dropped in May"
    """
    with opened_with_personal() as memories:
        text = text_argument((right,), to_store=True)
        entry = memories.on_entry(
            wrong, lambda holder: holder.correct(wrong, text, named_reason or reason, tags, cues=cues)
        )
    notices = _unquoted_warning(entry, "reason") if reason and " " not in reason else []
    return _entry_result(entry, _added_lines(entry), notices)


def _forgotten_lines(forgotten: "Forgotten") -> Iterator[str]:
    yield f"Forgotten: {forgotten.id}"
    yield f"Changed: {', '.join(forgotten.changed) or 'nothing'}. This cannot be undone."
    yield "If it was ever committed, git history still has it, and so do backups and your agent's transcripts."
    if forgotten.also_in:
        yield f"The same text also stands at {', '.join(forgotten.also_in)}."


@click.command()
@click.argument("name", metavar="ID")
@prints_result
def forget(name: str) -> Result:
    """Erase an entry, and every copy that memidx made.

    ID may be a search hit's. This cannot be undone.

    \b
    Example:
      memidx forget 3fa2
    """
    with opened_with_personal() as memories:
        forgotten = memories.on_entry(name, lambda holder: holder.forget(name))
    return Result(forgotten, _forgotten_lines(forgotten))


def _extracted_lines(entries: "list[Added]", store: bool) -> Iterator[str]:
    for entry in entries:
        yield f"[{entry.confidence}] ({entry.type}) {one_line(entry.content)}"
        yield f"  tags: {','.join(entry.tags)}"
        if store:
            yield from _added_lines(entry)
        elif entry.duplicate:
            yield "  Already stored."
        if entry.conflicts:
            yield from conflict_lines(entry.conflicts)
    if not entries:
        yield "Nothing to remember."


@click.command(cls=FreeTextCommand)
@click.argument("message", nargs=-1, required=True)
@click.option("--store", is_flag=True, help="Store what is found.")
@prints_result
def extract(message: tuple[str, ...], store: bool) -> Result:
    """Find what is worth remembering in a message.

    \b
    Example:
      memidx extract "I'm a nurse, and I prefer short answers" --store
    """
    with opened() as workspace:
        found = workspace.extract(text_argument(message, to_store=store), store=store)
    return Result({"entries": found}, _extracted_lines(found, store))


def _imported_lines(report: "Imported") -> Iterator[str]:
    yield f"Imported: {report.added:,} new, {report.known:,} already there, {report.retired:,} newly superseded."
    if report.untrusted:
        yield f"UNTRUSTED: {report.untrusted:,} contradict your own memories. Decide in `memidx review`."
    if report.skipped:
        yield f"Left out {count(len(report.skipped), 'refused item')}: {', '.join(report.skipped)}"


@click.command("import")
@click.argument("path", metavar="FILE")
@click.option(
    "--from", "source", metavar="NAME", help="They are somebody else's. FILE may then be Markdown or a folder."
)
@click.option("--skip-refused", is_flag=True, help="Leave out entries that hold a secret, and import the rest.")
@prints_result
def import_entries(path: str, source: str | None, skip_refused: bool) -> Result:
    """Take in an export, or Agent Brain's store.

    It is all or nothing, and twice equals once.

    \b
    Example:
      memidx import ~/agent-brain/memory/memory.db
    """
    with opened() as workspace:
        report = workspace.import_entries(path, imported_from=source, skip_refused=skip_refused)
    return Result(report, _imported_lines(report))
