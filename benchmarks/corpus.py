"""A large workspace of real sentences, and queries that never repeat."""

import random
import re
from datetime import date, timedelta
from pathlib import Path

from datasets import as_prose, records

BLOCKS_PER_FILE = 50
BLOCKS_PER_TOPIC = 5
BLOCK_CHARACTERS = 600


def _sentences(data: Path, *names: str) -> list[str]:
    text = "\n".join(block["text"] for name in names for block in records(data, name, "blocks"))
    found = (sentence.strip("-* ") for sentence in re.split(r"(?<=[.?!]) |(?<=[。！？])|\n", text))
    return sorted({sentence for sentence in found if 12 <= len(sentence) <= 200})


def make_blocks(data: Path, count: int) -> list[tuple[str, str]]:
    """Headings and bodies: half English, a quarter Chinese and a quarter mixed."""
    chance = random.Random(0)
    english, chinese = _sentences(data, "doc2dial-switch", "locomo"), _sentences(data, "drcd", "kdconv", "crosswoz")
    blocks = []
    for number in range(count):
        pools = [[english], [chinese], [english], [english, chinese]][number % 4]
        body = ""
        while len(body) < BLOCK_CHARACTERS:
            body += chance.choice(chance.choice(pools)) + " "
        blocks.append((re.sub(r"\W+", " ", chance.choice(pools[-1]))[:20].strip(), as_prose(body[:BLOCK_CHARACTERS])))
    return blocks


def as_markdown(blocks: list[tuple[str, str]], name: str) -> str:
    text = f"# {name}\n\n"
    for number, (heading, body) in enumerate(blocks):
        if number % BLOCKS_PER_TOPIC == 0:
            text += f"## {heading} {name}/{number}\n\n"
        text += f"### {heading}\n\n{body}\n\n"
    return text


def write_workspace(root: Path, blocks: list[tuple[str, str]]) -> list[Path]:
    (root / "memory").mkdir(parents=True)
    paths = []
    for number, start in enumerate(range(0, len(blocks), BLOCKS_PER_FILE)):
        day = str(date(2020, 1, 1) + timedelta(number))
        paths.append(root / "memory" / f"{day}.md")
        paths[-1].write_text(as_markdown(blocks[start : start + BLOCKS_PER_FILE], day), encoding="utf-8")
    return paths


def make_queries(data: Path, count: int) -> list[str]:
    """Real questions, English and Chinese by turns."""
    chance = random.Random(1)
    english, chinese = (
        chance.sample(
            sorted({t["message"] for t in records(data, name, "turns") if t["kind"] == "grounded"}), count // 2
        )
        for name in ("doc2dial-switch", "drcd")
    )
    return [query for pair in zip(english, chinese, strict=True) for query in pair]
