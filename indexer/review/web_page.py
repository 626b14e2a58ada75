"""The review as one self-contained web page. It fetches nothing, and its one script builds the command to paste."""

import os
import shlex
from base64 import b64encode
from collections import Counter
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template

from indexer import clock
from indexer.adapters.table import host_named
from indexer.config import templates
from indexer.review.checklist import action_name, evidence_lines, is_first_about_entries, summary_line
from indexer.review.context import ReviewContext
from indexer.review.cost import cost_lines, session_cost
from indexer.review.model import Proposal, Review
from indexer.review.turn_log import LoggedTurn
from indexer.sync.unindexed import unindexed_text
from indexer.text.frames import printable

_COLOURED_TOPICS = 6
_MAPPED_TOPICS = 30
_DAYS = 31

Days = dict[str, list[LoggedTurn]]  # The turns of each day.


def _escaped(text: str) -> str:
    return escape(printable(text))


def _by_day(context: ReviewContext) -> Days:
    """The turns of each day, quiet days too, for up to a month before the last turn."""
    turns = context.usage.turns
    end = clock.seconds(turns[-1].time)
    days: Days = {clock.stamp(end - 86400 * back)[:10]: [] for back in reversed(range(_DAYS))}
    for turn in turns:
        if turn.time[:10] in days:
            days[turn.time[:10]].append(turn)
    first_day = turns[0].time[:10]
    return {day: turns_of_day for day, turns_of_day in days.items() if day >= first_day}


def _axis(days: Days) -> str:
    return f'<div class="axis"><span>{min(days)}</span><span>{max(days)}</span></div>'


def _share_chart(context: ReviewContext, days: Days) -> str:
    """A column for each day, divided by the topics' shares of its hits."""
    totals = Counter(topic for turns in days.values() for turn in turns for topic in sorted(turn.topics))
    coloured = [topic for topic, _ in totals.most_common(_COLOURED_TOPICS)]
    # All other topics make one more series.
    series_of = {topic: series for series, topic in enumerate(coloured)}
    labels = [*map(_escaped, coloured), _escaped(context.words["other"])]
    colours = [*(f"c{series}" for series in series_of.values()), "cx"]
    columns = []
    for day, turns in days.items():
        hits = Counter(series_of.get(topic, len(coloured)) for turn in turns for topic in turn.topics)
        parts = (
            f'<i class="{colours[series]}" style="flex:{count}" '
            f'title="{day} {labels[series]} {count / hits.total():.0%}"></i>'
            for series, count in sorted(hits.items())
        )
        columns.append(f"<div>{''.join(parts)}</div>")
    legend = _legend(dict(zip(colours, labels[: len(totals)], strict=False)))
    return f'<div class="columns">{"".join(columns)}</div>{_axis(days)}{legend}'


def _legend(label_by_colour: dict[str, str]) -> str:
    items = "".join(f'<span><i class="{colour}"></i>{label}</span>' for colour, label in label_by_colour.items())
    return f'<p class="legend">{items}</p>'


def _token_chart(context: ReviewContext, review: Review) -> str:
    """Bars for the tokens of memory with the host alone, with memidx now, and after all the proposals."""
    words = context.words
    cost = session_cost(context.files, context.store, unindexed_text(context.files, context.view.catalog.renames))
    rows = [
        ("alone", "cx", cost.alone, 0),
        ("now", "c0", cost.index, cost.recall),
        ("after", "c0", cost.index - review.tokens_saved, cost.recall),
    ]
    widest = max(1, *(loaded + recalled for _, _, loaded, recalled in rows))
    bars = "".join(
        f"<span>{words[key].format(host=host_named(cost.host).title)}</span>"
        f'<div><i class="{colour}" style="width:{100 * loaded / widest:.1f}%"></i>'
        f'<i class="c1" style="width:{100 * recalled / widest:.1f}%"></i></div>'
        f"<b>{loaded + recalled:,}</b>"
        for key, colour, loaded, recalled in rows
    )
    legend = _legend({"c0": "MEMORY.md", "c1": words["recalled"]})
    sentences = _escaped(" ".join(cost_lines(cost, words)))
    return f'<div class="bars">{bars}</div>{legend}<p><small>{sentences}</small></p>'


def _hit_map(context: ReviewContext, review: Review, days: Days) -> str:
    """A row for each topic and a cell for each day. Where there are too many, topics with a proposal are kept."""
    proposed = {proposal.topic for proposal in review.proposals if not proposal.topics}
    uses = {topic: len(context.usage.turns_by_topic[topic]) for topic in context.view.by_topic}
    mapped = sorted(uses, key=lambda topic: (topic not in proposed, -uses[topic]))[:_MAPPED_TOPICS]
    rows = []
    for topic in sorted(mapped, key=lambda topic: -uses[topic]):
        cells = "".join(_cell(topic, day, turns) for day, turns in days.items())
        rows.append(f"<span>{_escaped(topic)}</span><div>{cells}</div><b>{uses[topic]}</b>")
    legend = _legend({kind: context.words[kind] for kind in ("hit", "miss", "quiet")})
    return f'<div class="map">{"".join(rows)}<span></span>{_axis(days)}</div>{legend}'


def _cell(topic: str, day: str, turns: list[LoggedTurn]) -> str:
    hits = sum(topic in turn.topics for turn in turns)
    if hits:
        kind = "hit"
    elif turns:
        kind = "miss"
    else:
        kind = "quiet"
    return f'<i class="{kind}" title="{day}: {hits} / {len(turns)}"></i>'


def _proposals(review: Review, words: dict[str, str], root: Path) -> str:
    parts = [] if review.proposals else [words["nothing"]]
    for proposal in review.proposals:
        if is_first_about_entries(review, proposal):
            parts.append(f"<h2>{words['entries_title']}</h2>")
        parts.append(_card(proposal, words))
    if review.proposals:
        start = f"memidx -w {_for_a_shell(root)} review"
        parts.append(
            f'<footer><p>{words["how_page"]}</p><output id="command" data-start="{_escaped(start)}"></output>'
            f'<button id="copy" hidden>{words["copy"]}</button></footer>'
        )
    if review.not_found:
        asked = ", ".join(f"{word} ({count})" for word, count in review.not_found.items())
        parts.append(f"<h2>{words['not_found']}</h2><p>{_escaped(asked)}</p>")
    return "".join(parts)


def _for_a_shell(folder: Path) -> str:
    if os.name == "nt":
        return f'"{folder}"'
    home = Path.home()
    return (
        f"~/{shlex.quote(str(folder.relative_to(home)))}" if folder.is_relative_to(home) else shlex.quote(str(folder))
    )


def _card(proposal: Proposal, words: dict[str, str]) -> str:
    evidence = _escaped(" ".join(evidence_lines(proposal, words)))
    quotes = "".join(f"<blockquote>{_escaped(example)}</blockquote>" for example in proposal.evidence.examples)
    boxes = "".join(
        f'<label><input type="checkbox" name="{choice}" value="{proposal.id}"> {words[choice]}</label>'
        for choice in ("accept", "dismiss")
    )
    action = action_name(proposal, words)
    return (
        f"<article><h3><em>{action}</em> {_escaped(proposal.topic)} <code>{proposal.id}</code></h3>"
        f"<p>{_escaped(proposal.why)}</p><p><small>{evidence}</small></p>{quotes}<p>{boxes}</p></article>"
    )


def render(context: ReviewContext, review: Review) -> str:
    words = context.words
    days = _by_day(context) if context.usage.turns else {}
    script = (templates.FOLDER / "review.js").read_text("utf-8")
    return Template((templates.FOLDER / "review.html").read_text("utf-8")).substitute(
        words,
        language=context.settings.language,
        summary=_escaped(f"{context.usage.now[:10]} · {summary_line(review, words)}"),
        shares=_share_chart(context, days) if days else words["no_turns"],
        tokens=_token_chart(context, review),
        map=_hit_map(context, review, days) if days else words["no_turns"],
        proposals=_proposals(review, words, context.files.layout.root),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
