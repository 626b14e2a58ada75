"""MEMORY_TOPIC.md: two labelled lines that people also edit. Whatever else the file holds is left as it is."""

import re

from indexer.config.templates import phrases
from indexer.recall.results import CurrentTopic
from indexer.text.encoding import decode
from indexer.text.frames import printable
from indexer.text.secrets import mask
from indexer.text.size import line_end, split_lines, terminated

LONGEST_NAME, LONGEST_SUMMARY = 200, 300

_FIELD = re.compile(
    r"[-*#>\s]{0,8}(?:(?P<topic>(?:current[ _-])?topic|(?:當前|当前|目前)?主[題题])"
    r"|(?:one[ -]sentence |topic[ _])?summary|(?:一句話?|一句话)?摘要)\**[ \t]*[:：]\**[ \t]*",
    re.IGNORECASE,
)
_NOTHING = ("", "-", "none", "(none)", "無", "无", "（無）", "（无）")


def one_line(text: str, longest: int) -> str:
    """A text as a field of the file: on one line, with secrets masked, and cut to length."""
    return " ".join(printable(mask(text)).split())[:longest].strip()


def _fields(lines: list[str]) -> dict[str, tuple[int, str]]:
    """Each field's line and label."""
    found: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(lines):
        if label := _FIELD.match(printable(line)):
            found.setdefault("topic" if label["topic"] else "summary", (number, label[0]))
    if not found:  # Just a name, perhaps as a heading.
        written = [number for number, line in enumerate(lines) if line.strip() and not line.startswith("<!--")]
        if len(written) == 1:
            line = lines[written[0]]
            found["topic"] = written[0], line[: len(line) - len(line.lstrip("# "))]
    return found


def read_topic(data: bytes | None) -> CurrentTopic:
    lines = split_lines(decode(data or b"").text)
    values = {name: printable(lines[number])[len(label) :] for name, (number, label) in _fields(lines).items()}
    topic = one_line(values.get("topic", ""), LONGEST_NAME)
    if topic.lower() in _NOTHING:
        return CurrentTopic()
    return CurrentTopic(topic, one_line(values.get("summary", ""), LONGEST_SUMMARY))


def with_topic(data: bytes | None, current: CurrentTopic, language: str) -> bytes | None:
    """The file with this topic in it. One whose encoding is in doubt comes back unchanged."""
    decoded = decode(data or b"")
    if decoded.doubt or read_topic(data) == current:
        return data
    newline = line_end(decoded.text)
    lines = [terminated(line, newline) for line in split_lines(decoded.text)]
    found = _fields(lines)
    for name, value in (("topic", current.topic or ""), ("summary", current.summary)):
        number, label = found.get(name, (len(lines), ""))
        label = label if _FIELD.match(label) else phrases(language)[name]
        if label.endswith((":", "*")):
            label += " "
        lines[number : number + 1] = [f"{label}{value}".rstrip() + newline]
    return decoded.encode("".join(lines))


def summary_lines(current: CurrentTopic, language: str) -> list[str]:
    """The topic and its summary, as the lines that an agent is given."""
    if current.topic is None:
        return []
    words = phrases(language)
    lines = [words["topic"] + current.topic[:80]]
    if current.summary:
        lines.append(words["summary"] + current.summary[:200])
    return lines
