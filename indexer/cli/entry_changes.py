"""Commands that change entries. Their arguments and result markers are those of Agent Brain's memory.sh."""

from typing import TYPE_CHECKING

import click

from indexer.cli.entries import print_conflicts
from indexer.cli.output import (
    FreeTextCommand,
    count,
    json_option,
    one_line,
    opened,
    print_json,
    say,
    text_argument,
    warn,
)
from indexer.cli.verifying import joined, only_one

if TYPE_CHECKING:
    from indexer.entries.model import Added

_reason_option = click.option("--reason", "named_reason", metavar="TEXT", help="The same as REASON.")


def _report(entry: "Added", as_json: bool, *lines: str) -> None:
    if as_json:
        print_json(entry)
        return
    for line in lines:
        say(line)
    if entry.conflicts:
        print_conflicts(entry.conflicts)


def _warn_if_unquoted(entry: "Added", next_argument: str) -> None:
    if " " not in entry.content:
        warn(
            f"Stored only {entry.content!r}, and took the next word for its {next_argument}. If they were one text, "
            "run `memidx undo` and put it in quotes."
        )


def _is_standing(text: str) -> bool:
    from indexer.sync.rules import is_standing

    return is_standing(text)


def _added_lines(entry: "Added") -> list[str]:
    if entry.replaced:
        return [
            f"Corrected: {entry.replaced.id} -> {entry.id}",
            f"  Wrong: {one_line(entry.replaced.content)}",
            f"  Right: {one_line(entry.content)}",
            *([f"  Reason: {one_line(entry.replaced.reason)}"] if entry.replaced.reason else []),
            *[f"ANTI_PATTERN_DETECTED: three or more corrections are tagged {entry.pattern}"] * bool(entry.pattern),
        ]
    return [
        f"Added: {entry.id} ({entry.type})",
        *["  Duplicate: it was already stored."] * entry.duplicate,
        *["UNTRUSTED: it is not recalled until you trust it in `memidx review`."] * bool(entry.contradicts),
        *[f"PATTERN_PROPOSED: {entry.pattern}"] * bool(entry.pattern),
    ]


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
@json_option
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
    claim: tuple[str, str, str] | None,
    as_json: bool,
) -> None:
    """Store a fact, preference or procedure.

    TYPE is fact, preference, procedure, pattern, anti-pattern, correction, event, policy, ingested or a word of your
    own. SOURCE is user, inferred or ingested.
    "" skips an argument, and a CONTENT of - is read from standard input.

    \b
    Example:
      memidx add preference "Prefers prose over bullets" user style,formatting
    """
    with opened() as workspace:
        entry = workspace.add(
            kind,
            text_argument((content,)),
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
        )
    if source.lower() not in ("", "user", "inferred", "ingested"):
        _warn_if_unquoted(entry, "source")
    if entry.type in ("preference", "policy") and not entry.duplicate and _is_standing(entry.content):
        warn("An entry is recalled when a message matches it. A rule for every prompt belongs in MEMORY.md.", "note")
    _report(entry, as_json, *_added_lines(entry))


@click.command(cls=FreeTextCommand)
@click.argument("name", metavar="ID")
@click.argument("field")
@click.argument("value")
@json_option
def update(name: str, field: str, value: str, as_json: bool) -> None:
    """Change one field of an entry.

    FIELD is content, type, tags, context, confidence, source_url, memory_class, topic, happened or rests_on.

    \b
    Example:
      memidx update 3fa2 confidence sure
    """
    with opened() as workspace:
        entry = workspace.update(name, field, value)
    _report(entry, as_json, f"Updated {entry.id}: {field} = {one_line(value)}")


@click.command()
@click.argument("name", metavar="ID")
@json_option
def touch(name: str, as_json: bool) -> None:
    """Mark an entry as accessed.

    \b
    Example:
      memidx touch 3fa2
    """
    with opened() as workspace:
        entry = workspace.touch(name)
    print_json(entry) if as_json else say(f"Touched: {entry.id}")


@click.command(cls=FreeTextCommand)
@click.argument("name", metavar="ID")
@click.argument("context", required=False)
@json_option
def success(name: str, context: str | None, as_json: bool) -> None:
    """Note that an entry was applied with success.

    The third success makes it sure. CONTEXT is accepted and not kept.

    \b
    Example:
      memidx success 3fa2
    """
    with opened() as workspace:
        entry = workspace.success(name)
    raised = (
        [f"Auto-upgraded: {entry.id} from {entry.replaced.confidence} to {entry.confidence}"] if entry.replaced else []
    )
    _report(entry, as_json, *raised, f"Success recorded: {entry.id} (total: {entry.success_count})")


@click.command(cls=FreeTextCommand)
@click.argument("old", metavar="OLD_ID")
@click.argument("new", metavar="NEW_ID")
@click.argument("reason", default="")
@_reason_option
@json_option
def supersede(old: str, new: str, reason: str, named_reason: str | None, as_json: bool) -> None:
    """Strike out an entry in favour of another.

    OLD_ID may be a search hit's.

    \b
    Example:
      memidx supersede 3fa2 9c41 "Changed jobs"
    """
    with opened() as workspace:
        entry = workspace.supersede(old, new, named_reason or reason)
    _report(entry, as_json, f"Superseded {entry.replaced.id if entry.replaced else old} -> {entry.id}")


@click.command(cls=FreeTextCommand)
@click.argument("wrong", metavar="ID")
@click.argument("right")
@click.argument("reason", default="")
@click.argument("tags", default="")
@_reason_option
@json_option
def correct(wrong: str, right: str, reason: str, tags: str, named_reason: str | None, as_json: bool) -> None:
    """Store what is right, and strike out what was wrong.

    ID may be a search hit's, so a hand-written bullet can be corrected too.

    \b
    Example:
      memidx correct 3fa2 "Team uses Vitest" "Jest was dropped in May"
    """
    with opened() as workspace:
        entry = workspace.correct(wrong, text_argument((right,)), named_reason or reason, tags)
    if reason and " " not in reason:
        _warn_if_unquoted(entry, "reason")
    _report(entry, as_json, *_added_lines(entry))


@click.command()
@click.argument("name", metavar="ID")
@json_option
def forget(name: str, as_json: bool) -> None:
    """Erase an entry, and every copy that memidx made.

    ID may be a search hit's. This cannot be undone.

    \b
    Example:
      memidx forget 3fa2
    """
    with opened() as workspace:
        result = workspace.forget(name)
    if as_json:
        print_json(result)
        return
    say(f"Forgotten: {result.id}")
    say(f"Changed: {', '.join(result.changed) or 'nothing'}. This cannot be undone.")
    say("If it was ever committed, git history still has it, and so do backups and your agent's transcripts.")
    if result.also_in:
        say(f"The same text also stands at {', '.join(result.also_in)}.")


@click.command(cls=FreeTextCommand)
@click.argument("message", nargs=-1, required=True)
@click.option("--store", is_flag=True, help="Store what is found.")
@json_option
def extract(message: tuple[str, ...], store: bool, as_json: bool) -> None:
    """Find what is worth remembering in a message.

    \b
    Example:
      memidx extract "I'm a nurse, and I prefer short answers" --store
    """
    with opened() as workspace:
        found = workspace.extract(text_argument(message), store=store)
    if as_json:
        print_json({"entries": found})
        return
    for entry in found:
        described = f"[{entry.confidence}] ({entry.type}) {one_line(entry.content)}\n  tags: {','.join(entry.tags)}"
        _report(entry, False, described, *(_added_lines(entry) if store else ["  Already stored."] * entry.duplicate))
    if not found:
        say("Nothing to remember.")


@click.command("import")
@click.argument("path", metavar="FILE")
@click.option(
    "--from", "source", metavar="NAME", help="They are somebody else's. FILE may then be Markdown or a folder."
)
@click.option("--skip-refused", is_flag=True, help="Leave out entries that hold a secret, and import the rest.")
@json_option
def import_entries(path: str, source: str | None, skip_refused: bool, as_json: bool) -> None:
    """Take in an export, or Agent Brain's store.

    It is all or nothing, and twice equals once.

    \b
    Example:
      memidx import ~/agent-brain/memory/memory.db
    """
    with opened() as workspace:
        result = workspace.import_entries(path, imported_from=source, skip_refused=skip_refused)
    if as_json:
        print_json(result)
        return
    say(f"Imported: {result.added:,} new, {result.known:,} already there, {result.retired:,} newly superseded.")
    if result.untrusted:
        say(f"UNTRUSTED: {result.untrusted:,} contradict your own memories. Decide in `memidx review`.")
    if result.skipped:
        say(f"Left out {count(len(result.skipped), 'refused item')}: {', '.join(result.skipped)}")
