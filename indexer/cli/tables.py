"""The output of `status` and `recall --explain`, laid out with rich, which is slow to import."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from indexer.cli.cues import covered
from indexer.cli.output import count, cues_named
from indexer.config.templates import review_phrases
from indexer.health.status import Status
from indexer.recall.results import Recall
from indexer.review.cost import cost_lines
from indexer.text.frames import printable

_BAR = 20
_EXPLAINED = 12
_TOPICS_PER_WINDOW = 4


def _text(text: str, style: str = "") -> Text:
    """A user's text as rich's `Text`, so that it is never read as markup."""
    return Text(printable(text), style)


def _bar(share: float, style: str = "cyan") -> Text:
    filled = round(min(1, share) * _BAR)
    return Text.assemble(("█" * filled, style), ("░" * (_BAR - filled), "dim"), f" {share:4.0%}")


def print_status(status: Status) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    budget = status.budget
    used = max(budget.chars / budget.max_chars, budget.lines / budget.max_lines)
    table.add_row("Workspace", _text(f"{status.path} ({status.layout})"))
    table.add_row("Memory", f"{count(status.topics, 'topic')} in {count(status.blocks, 'block')}")
    advice = "" if status.cues.covered == status.cues.passages else "; `memidx cues write` adds the rest"
    table.add_row("Cues", covered(status.cues) + advice)
    table.add_row("Index", "in sync" if status.in_sync else Text("out of date", "yellow"))
    table.add_row("Watcher", "running" if status.watcher else "not running")
    table.add_row("Budget", _bar(used, "green" if used <= 1 else "red") + f"  {budget.tokens:,} tokens in MEMORY.md")
    table.add_row(
        "", f"{budget.chars:,} of {budget.max_chars:,} characters, {budget.lines} of {budget.max_lines} lines"
    )
    if status.cost.notes:
        table.add_row("Cost", _text("\n".join(cost_lines(status.cost, review_phrases("en")))))
    if status.muted:
        table.add_row("Muted", f"{status.muted:,} (`memidx mute` lists them)")
    table.add_row("Topic", _text(status.topic or "none"))
    for window, shares in status.shares.items():
        rows = []
        for topic, share in list(shares.items())[:_TOPICS_PER_WINDOW]:
            remark = " (dominant)" if window == "5" and topic == status.dominant else ""
            rows.append(_bar(share) + _text(f"  {topic}{remark}"))
        table.add_row(f"Last {window} turns", Text("\n").join(rows) if rows else Text("no hits yet", "dim"))
    if status.coldest:
        cold = (f"{topic} ({count(misses, 'turn')} without a hit)" for topic, misses in status.coldest.items())
        table.add_row("Coldest", _text("\n".join(cold)))
    if status.semantic.state != "off":
        embedded = f", {count(status.semantic.embedded, 'block')} embedded" if status.semantic.blocks else ""
        table.add_row("Meaning", status.semantic.state + embedded)
    if status.review_due:
        table.add_row("Review", Text("due: run `memidx review`", "yellow"))
    for move in status.moves:
        topics = ", ".join(move.moved[:3]) + (f" and {len(move.moved) - 3} more" if len(move.moved) > 3 else "")
        table.add_row("Moved", _text(f"{move.time[:10]}, out of MEMORY.md: {topics} (memidx undo {move.id})"))
    console = Console(highlight=False)
    console.print(table)
    for fork in status.held_back:
        entries = "1 entry" if fork.entries == 1 else f"{fork.entries:,} entries"
        parts = f"{fork.own:,} of its own, {fork.entries - fork.own:,} that it lacks"
        line = f"! The open fork {fork.branch} keeps {entries} out of the index ({parts}). {fork.fix}"
        console.print(_text(line, "yellow"), soft_wrap=True)
    for problem in status.problems:
        console.print(_text(f"! {problem}", "yellow"), soft_wrap=True)


def print_explanation(result: Recall) -> None:
    console = Console(highlight=False, soft_wrap=True)
    for verdict in result.explanation[:_EXPLAINED]:
        signals = ", ".join(f"{name} {value:.2f}" for name, value in verdict.signals.items() if value)
        mark = Text("out     ", "dim")
        if verdict.included:
            mark = Text("in      ", "green")
        elif verdict.pointed_to:
            mark = Text("pointer ", "cyan")
        console.print(mark + _text(f"{verdict.chance:4.0%}  {verdict.topic}  {verdict.path}:{verdict.start_line}"))
        console.print(_text(f"              {verdict.reason} ({signals})", "dim"))
        if verdict.cues:
            console.print(_text(f"              by {cues_named(verdict.cues)}", "dim"))
    if result.silence:
        console.print(_text(f"Nothing was recalled: {result.silence}."))
    names = f"hits: {', '.join(result.hits) or 'none'}; topic: {result.topic or 'none'}"
    console.print(
        _text(
            f"need {result.need:.0%}; {count(result.tokens, 'token')}; {names}; dominant: {result.dominant or 'none'}"
        )
    )
