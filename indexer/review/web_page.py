"""The review as one self-contained web page: no script, and nothing fetched."""

from collections import Counter
from html import escape
from string import Template

from indexer import clock
from indexer.config import templates
from indexer.notes.host_loading import LOADING
from indexer.review.checklist import evidence_lines, opens_entries, summary_line
from indexer.review.context import ReviewContext
from indexer.review.cost import cost_lines, session_cost
from indexer.review.model import Review
from indexer.review.turn_log import LoggedTurn
from indexer.sync.unindexed import unindexed_text
from indexer.text.frames import printable

_COLOURED_TOPICS = 6
_MAPPED_TOPICS = 30
_DAYS = 31

Days = dict[str, list[LoggedTurn]]


def _text(text: str) -> str:
    return escape(printable(text))


def _by_day(context: ReviewContext) -> Days:
    """Every day of the last weeks that have turns, the quiet ones too."""
    turns = context.usage.turns
    end = clock.seconds(turns[-1].time)
    days: Days = {clock.stamp(end - 86400 * back)[:10]: [] for back in reversed(range(_DAYS))}
    for turn in turns:
        days.get(turn.time[:10], []).append(turn)
    return {day: own for day, own in days.items() if day >= turns[0].time[:10]}


def _axis(days: Days) -> str:
    return f'<div class="axis"><span>{min(days)}</span><span>{max(days)}</span></div>'


def _shares(context: ReviewContext, days: Days) -> str:
    totals = Counter(topic for turns in days.values() for turn in turns for topic in sorted(turn.topics))
    names = [*(topic for topic, _ in totals.most_common(_COLOURED_TOPICS)), context.words["other"]]
    columns = []
    for day, turns in days.items():
        hits = Counter(names.index(t) if t in names[:-1] else len(names) - 1 for turn in turns for t in turn.topics)
        parts = (
            f'<i class="c{n if n < len(names) - 1 else "x"}" style="flex:{hits[n]}" '
            f'title="{day} {_text(names[n])} {hits[n] / hits.total():.0%}"></i>'
            for n in sorted(hits)
        )
        columns.append(f"<div>{''.join(parts)}</div>")
    legend = "".join(
        f'<span><i class="c{n if n < len(names) - 1 else "x"}"></i>{_text(name)}</span>'
        for n, name in enumerate(names[: len(totals)])
    )
    return f'<div class="columns">{"".join(columns)}</div>{_axis(days)}<p class="legend">{legend}</p>'


def _tokens(context: ReviewContext, review: Review) -> str:
    words = context.words
    cost = session_cost(context.files, context.store, unindexed_text(context.files, context.view.catalog.renames))
    saved = sum(proposal.evidence.tokens_saved for proposal in review.proposals)
    rows = [("alone", cost.alone, 0), ("now", cost.index, cost.recall), ("after", cost.index - saved, cost.recall)]
    widest = max(1, *(fixed + extra for _, fixed, extra in rows))
    bars = "".join(
        f"<span>{words[key].format(host=LOADING[cost.host].title)}</span>"
        f'<div><i class="{"cx" if key == "alone" else "c0"}" '
        f'style="width:{100 * fixed / widest:.1f}%"></i>'
        f'<i class="c1" style="width:{100 * extra / widest:.1f}%"></i></div>'
        f"<b>{fixed + extra:,}</b>"
        for key, fixed, extra in rows
    )
    legend = f'<span><i class="c0"></i>MEMORY.md</span><span><i class="c1"></i>{words["recalled"]}</span>'
    sentences = _text(" ".join(cost_lines(cost, words)))
    return f'<div class="bars">{bars}</div><p class="legend">{legend}</p><p><small>{sentences}</small></p>'


def _map(context: ReviewContext, review: Review, days: Days) -> str:
    proposed = {proposal.topic for proposal in review.proposals}
    used = context.usage.turns_by_topic
    names = sorted(context.view.by_topic, key=lambda name: (name not in proposed, -len(used[name])))[:_MAPPED_TOPICS]
    rows = []
    for name in sorted(names, key=lambda name: -len(used[name])):
        cells = []
        for day, turns in days.items():
            hits = sum(name in turn.topics for turn in turns)
            kind = "hit" if hits else "miss" if turns else "quiet"
            cells.append(f'<i class="{kind}" title="{day}: {hits} / {len(turns)}"></i>')
        rows.append(f"<span>{_text(name)}</span><div>{''.join(cells)}</div><b>{len(used[name])}</b>")
    legend = "".join(f'<span><i class="{kind}"></i>{context.words[kind]}</span>' for kind in ("hit", "miss", "quiet"))
    return f'<div class="map">{"".join(rows)}<span></span>{_axis(days)}</div><p class="legend">{legend}</p>'


def _proposals(review: Review, words: dict[str, str]) -> str:
    cards = [
        f"<h2>{words['entries_title']}</h2>"
        * opens_entries(review, proposal)
        + f"<article><h3><em>{proposal.action}</em> {_text(proposal.topic)} <code>{proposal.id}</code></h3>"
        f"<p>{_text(proposal.why)}</p><p><small>{_text(' '.join(evidence_lines(proposal, words)))}</small></p>"
        + "".join(f"<blockquote>{_text(example)}</blockquote>" for example in proposal.evidence.examples)
        + "</article>"
        for proposal in review.proposals
    ]
    if review.not_found:
        asked = ", ".join(f"{word} ({count})" for word, count in review.not_found.items())
        cards.append(f"<h2>{words['not_found']}</h2><p>{_text(asked)}</p>")
    lead = (
        f"<p>{words['how_page']} <code>memidx review --apply ID…</code></p>" if review.proposals else words["nothing"]
    )
    return lead + "".join(cards)


def render(context: ReviewContext, review: Review) -> str:
    words = context.words
    days = _by_day(context) if context.usage.turns else {}
    return Template((templates.FOLDER / "review.html").read_text("utf-8")).substitute(
        words,
        language=context.settings.language,
        summary=_text(f"{context.usage.now[:10]} · {summary_line(review, words)}"),
        shares=_shares(context, days) if days else words["no_turns"],
        tokens=_tokens(context, review),
        map=_map(context, review, days) if days else words["no_turns"],
        proposals=_proposals(review, words),
    )
