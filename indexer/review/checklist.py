"""REVIEW.md: the proposals as boxes to tick."""

import re
from typing import NamedTuple

from indexer.errors import NewerFormat
from indexer.review.model import ABOUT_ENTRIES, FIX, Proposal, Review
from indexer.text.encoding import decode
from indexer.text.frames import printable
from indexer.text.secrets import mask
from indexer.text.size import split_lines

ACCEPT, DISMISS = "x", "-"

_OURS = "<!-- memidx:review -->"
_NEWER = re.compile(r"<!-- memidx:review v=(\d+) -->")  # Without one it is of version 1.
_BOX = re.compile(
    r"(?:[-*+]|\d{1,4}[.)])\s*+([^`]{0,16}?)(?:`|(?<=[\]】］])\s{0,4})([0-9a-f]{6})\b(?:.*<!--\s*([0-9a-f]{8})\s*-->)?",
    re.IGNORECASE,
)
_AROUND_A_MARK = re.compile(r"[\s\\\[\]【】［］]")
_NOTE = re.compile(r"\s*(?:[-*+]\s*)?(?:note|備註|备注)\s*[:：](.*)", re.IGNORECASE)
_MARKS = {"": "", **dict.fromkeys("xv✓✔✅ｘ√", ACCEPT), **dict.fromkeys("-–—－", DISMISS)}


class Mark(NamedTuple):
    choice: str  # ACCEPT, DISMISS, nothing, or a sign that means neither.
    fingerprint: str = ""
    note: str = ""


def is_ours(data: bytes | None) -> bool:
    text = decode(data or b"").text
    return not text.strip() or _OURS in text or bool(read_marks(data))


def read_marks(data: bytes | None) -> dict[str, Mark]:
    text = decode(data or b"").text
    if newer := _NEWER.match(text):
        raise NewerFormat("REVIEW.md", newer[1])
    marks: dict[str, Mark] = {}
    latest, noting = "", False
    for line in split_lines(printable(text.replace("\r\n", "\n").replace("\r", "\n"))):
        if (box := _BOX.match(line.strip())) and (box[3] or re.search("[\\[【［]", box[1])):
            latest, noting = box[2].lower(), False
            sign = _AROUND_A_MARK.sub("", box[1])
            marks[latest] = Mark(_MARKS.get(sign.lower(), sign), (box[3] or "").lower())
        elif latest and (note := _NOTE.match(line)):
            marks[latest] = marks[latest]._replace(note=" ".join(mask(note[1]).split()))
            noting = True
        elif noting and line.strip() and not line.lstrip().startswith(("- ", "#")) and line[0].isspace():
            marks[latest] = marks[latest]._replace(note=" ".join([*marks[latest].note.split(), *mask(line).split()]))
        else:
            noting = False
    return marks


def evidence_lines(proposal: Proposal, words: dict[str, str]) -> list[str]:
    if proposal.action in ABOUT_ENTRIES:
        return []
    evidence = proposal.evidence
    values = {
        **vars(evidence),
        "last_hit": (evidence.last_hit or words["never"])[:10],
        "tokens": abs(evidence.tokens_saved),
    }
    keys = ["counts"] * (proposal.action != FIX) + ["saves" if evidence.tokens_saved > 0 else "adds"] * bool(
        evidence.tokens_saved
    )
    keys += ["replay"] * bool(evidence.replayed) + ["no_cost"] * (proposal.action != FIX and not evidence.used)
    return [words[key].format(**values) for key in keys + ["thin_one"] * evidence.thin]


def opens_entries(review: Review, proposal: Proposal) -> bool:
    return proposal is next((p for p in review.proposals if p.action in ABOUT_ENTRIES), None)


def summary_line(review: Review, words: dict[str, str]) -> str:
    return " ".join([words["basis"].format(turns=review.turns, days=review.days), *[words["thin"]] * review.thin])


def _plain(text: str) -> str:
    """Users' text stays text: it can start no line, link or comment."""
    return re.sub(r"[\\`*\[\]<]", r"\\\g<0>", " ".join(printable(text).split()))


def render(review: Review, marks: dict[str, Mark], words: dict[str, str]) -> str:
    lines = [_OURS, f"# {words['title']}", "", words["how"], "", summary_line(review, words), ""]
    for proposal in review.proposals:
        lines += [f"## {words['entries_title']}", ""] * opens_entries(review, proposal)
        mark = marks.get(proposal.id, Mark(""))
        # A tick was for the topic as it then read.
        choice = mark.choice if mark.fingerprint in ("", proposal.fingerprint) else ""
        head = f"`{proposal.id}` **{proposal.action}** {_plain(proposal.topic)}: {_plain(proposal.why)}"
        lines.append(f"- [{choice or ' '}] {head} <!-- {proposal.fingerprint} -->")
        lines += [f"  - {line}" for line in evidence_lines(proposal, words)]
        lines += [f"  - > {_plain(example)}" for example in proposal.evidence.examples]
        lines += [f"  - {words['note']}{mark.note}".rstrip(), ""]
    if not review.proposals:
        lines += [words["nothing"], ""]
    if review.more:
        lines += [words["more"].format(count=review.more), ""]
    if review.not_found:
        lines += [
            f"## {words['not_found']}",
            "",
            *(f"- {_plain(word)} ({count})" for word, count in review.not_found.items()),
            "",
        ]
    return "\n".join(lines)
