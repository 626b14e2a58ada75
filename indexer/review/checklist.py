"""REVIEW.md: writes the proposals as boxes to tick, and reads back the user's ticks and notes."""

import re
from typing import NamedTuple

from indexer.config.decisions import MUTE
from indexer.errors import NewerFormat
from indexer.review.model import ABOUT_ENTRIES, ABOUT_NOTES, CUE, FIX, Proposal, Review
from indexer.text.encoding import decode
from indexer.text.frames import printable
from indexer.text.secrets import mask
from indexer.text.size import split_lines

ACCEPT, DISMISS = "x", "-"

_OURS = "<!-- memidx:review -->"
_NEWER = re.compile(r"<!-- memidx:review v=(\d+) -->")  # A marker without a number is of version 1.
# A proposal's line, as loosely as people and their editors leave it.
_BOX = re.compile(
    r"(?:[-*+]|\d{1,4}[.)])\s*+"
    r"(?P<box>[^`]{0,16}?)"
    r"(?:`|(?<=[\]】］])\s{0,4})(?P<id>[0-9a-f]{6})\b"
    r"(?:.*<!--\s*(?P<fingerprint>[0-9a-f]{8})\s*-->)?",
    re.IGNORECASE,
)
_OPENING_BRACKET = re.compile(r"[\[【［]")
_AROUND_A_MARK = re.compile(r"[\s\\\[\]【】［］]")
_NOTE = re.compile(r"\s*(?:[-*+]\s*)?(?:note|備註|备注)\s*[:：](.*)", re.IGNORECASE)
_CHOICE_BY_SIGN = {"": "", **dict.fromkeys("xv✓✔✅ｘ√", ACCEPT), **dict.fromkeys("-–—－", DISMISS)}


class Mark(NamedTuple):
    choice: str  # ACCEPT, DISMISS, nothing, or a sign that means neither.
    fingerprint: str = ""
    note: str = ""

    def is_for(self, proposal: Proposal) -> bool:
        """Whether the mark was made for the proposal's text as it now reads. One without a fingerprint always is."""
        return self.fingerprint in ("", proposal.fingerprint)


def is_ours(data: bytes | None) -> bool:
    """Whether a file is empty or a checklist, and so may be overwritten."""
    text = decode(data or b"").text
    return not text.strip() or _OURS in text or bool(read_marks(data))


def read_marks(data: bytes | None) -> dict[str, Mark]:
    """The mark on each proposal of a checklist, ticked or not, by the proposal's id."""
    text = decode(data or b"").text
    if newer := _NEWER.match(text):
        raise NewerFormat("REVIEW.md", newer[1])
    marks: dict[str, Mark] = {}
    proposal_id = ""
    is_in_note = False
    for line in split_lines(printable(text.replace("\r\n", "\n").replace("\r", "\n"))):
        if found := _mark_in(line):
            proposal_id, mark = found
            marks[proposal_id] = mark
            is_in_note = False
        elif proposal_id and (note := _NOTE.match(line)):
            marks[proposal_id] = _with_note(marks[proposal_id], mask(note[1]))
            is_in_note = True
        elif is_in_note and _continues_note(line):
            mark = marks[proposal_id]
            marks[proposal_id] = _with_note(mark, f"{mark.note} {mask(line)}")
        else:
            is_in_note = False
    return marks


def _mark_in(line: str) -> tuple[str, Mark] | None:
    """The id and the mark in a proposal's line, or None for any other line."""
    found = _BOX.match(line.strip())
    if not found or not (found["fingerprint"] or _OPENING_BRACKET.search(found["box"])):
        return None
    sign = _AROUND_A_MARK.sub("", found["box"])
    choice = _CHOICE_BY_SIGN.get(sign.lower(), sign)
    return found["id"].lower(), Mark(choice, (found["fingerprint"] or "").lower())


def _with_note(mark: Mark, text: str) -> Mark:
    return mark._replace(note=" ".join(text.split()))


def _continues_note(line: str) -> bool:
    return bool(line.strip()) and line[0].isspace() and not line.lstrip().startswith(("- ", "#"))


def evidence_lines(proposal: Proposal, words: dict[str, str]) -> list[str]:
    """A proposal's evidence in sentences, from the phrases of one language."""
    evidence = proposal.evidence
    if proposal.action in (CUE, MUTE, *ABOUT_ENTRIES, *ABOUT_NOTES):
        return [words["adds"].format(tokens=-evidence.tokens_saved)] if evidence.tokens_saved < 0 else []
    values = {
        **vars(evidence),
        "last_hit": (evidence.last_hit or words["never"])[:10],
        "tokens": abs(evidence.tokens_saved),
    }
    keys = []
    if proposal.action != FIX:
        keys.append("counts")
    if evidence.tokens_saved:
        keys.append("saves" if evidence.tokens_saved > 0 else "adds")
    if evidence.replayed:
        keys.append("replay")
    if proposal.action != FIX and not evidence.used:
        keys.append("no_cost")
    if evidence.thin:
        keys.append("thin_one")
    return [words[key].format(**values) for key in keys]


def is_first_about_entries(review: Review, proposal: Proposal) -> bool:
    """Whether a proposal is the review's first about entries, and so gets their heading above it."""
    return proposal is next((p for p in review.proposals if p.action in ABOUT_ENTRIES), None)


def summary_line(review: Review, words: dict[str, str]) -> str:
    line = words["basis"].format(turns=review.turns, days=review.days)
    sentences = [line, words["thin"]] if review.thin else [line]
    if review.tokens_saved > 0:
        sentences.append(words["saves_in_all"].format(tokens=review.tokens_saved))
    return " ".join(sentences)


def action_name(proposal: Proposal, words: dict[str, str]) -> str:
    """A proposal's action in the workspace's language. In English that is its name in JSON."""
    return words.get(f"action_{proposal.action}", proposal.action)


def _escaped(text: str) -> str:
    """A user's text on one line, escaped so that it can start no link, comment or emphasis."""
    return re.sub(r"[\\`*\[\]<]", r"\\\g<0>", " ".join(printable(text).split()))


def render(review: Review, marks: dict[str, Mark], words: dict[str, str]) -> str:
    """The text of REVIEW.md. It keeps the user's notes, and the ticks on proposals that have not changed."""
    lines = [_OURS, f"# {words['title']}", "", words["how"], "", summary_line(review, words), ""]
    for proposal in review.proposals:
        if is_first_about_entries(review, proposal):
            lines += [f"## {words['entries_title']}", ""]
        mark = marks.get(proposal.id, Mark(""))
        choice = mark.choice if mark.is_for(proposal) else ""
        head = (
            f"`{proposal.id}` **{action_name(proposal, words)}** {_escaped(proposal.topic)}: {_escaped(proposal.why)}"
        )
        lines.append(f"- [{choice or ' '}] {head} <!-- {proposal.fingerprint} -->")
        lines += [f"  - {line}" for line in evidence_lines(proposal, words)]
        lines += [f"  - > {_escaped(example)}" for example in proposal.evidence.examples]
        lines += [f"  - {words['note']}{mark.note}".rstrip(), ""]
    if not review.proposals:
        lines += [words["nothing"], ""]
    if review.more:
        lines += [words["more"].format(count=review.more), ""]
    if review.not_found:
        lines += [
            f"## {words['not_found']}",
            "",
            *(f"- {_escaped(word)} ({count})" for word, count in review.not_found.items()),
            "",
        ]
    return "\n".join(lines)
