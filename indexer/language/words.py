"""Cuts a clause into words, and gives each the key and the role that the rules reason with."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from indexer.language.lexicon import Member, lexicon
from indexer.language.quantities import quantities
from indexer.text import function_words
from indexer.text.chinese import simplify
from indexer.text.frequency import zipf
from indexer.text.terms import HAN

# Roles beside those of vocabulary.toml.
PLAIN, NAME, VALUE, EMPTY = "plain", "name", "value", "empty"

_TOKEN = re.compile(
    rf"[{HAN}]++|n't|[./~#@]{{0,2}}[^\W{HAN}]+?(?>(?:[-./:@]{{1,3}}[^\W{HAN}]++)*)(?:\+\+|#)?(?=n't|[\W{HAN}]|$)"
)
_IS_HAN = re.compile(f"[{HAN}]").match
_VARIANT = re.compile(r"(?::[\w.-]+|-\d[\d.]*|-(?:style|based))$")  # debian:12, agpl-3.0
_LONGEST_PHRASE = 3
_EVERYDAY = 3.7  # Zipf frequency from which a product's name is an ordinary word too: go, rust, slack.
_BEFORE_A_PRODUCT = frozenset("use uses using prefer prefers over in with not is on than and or like likes".split())
_ADJECTIVAL_TAGS = ("style", "style.tone", "style.code", "workflow.git")


class Word(NamedTuple):
    key: str
    role: str
    text: str  # In lower case and Simplified characters.
    group: str = ""  # Of a value.
    tag: str = ""


def normalised(text: str) -> str:
    text = simplify(unicodedata.normalize("NFKC", text)).replace("’", "'")
    text = re.sub(r"\b(Dr|Mr|Mrs|Ms|Prof|St)\. ", " ", re.sub(r"(?i)\b(?:can|won)'t\b", "not", text))
    return " ".join(re.sub(r"\*\*|[\"“”「」]", " ", text).split())


def words_of(clause: str) -> list[Word]:
    """The words of a clause, which must have been through `normalised`."""
    lower = "".join(character.lower()[0] for character in clause)
    words: list[Word] = []
    position = 0
    for quantity in quantities(lower):
        words += _words(clause, lower, position, quantity.start)
        words.append(Word(quantity.value, VALUE, lower[quantity.start : quantity.end].strip(), quantity.group))
        position = quantity.end
    return words + list(_words(clause, lower, position, len(clause)))


def _words(clause: str, lower: str, start: int, end: int) -> Iterator[Word]:
    known = lexicon()
    tokens = list(_TOKEN.finditer(lower, start, end))
    place = 0
    while place < len(tokens):
        token = tokens[place]
        if _IS_HAN(token[0]):
            yield from _chinese(token[0])
            place += 1
            continue
        spans = range(min(_LONGEST_PHRASE, len(tokens) - place), 1, -1)
        count = next((n for n in spans if lower[token.start() : tokens[place + n - 1].end()] in known.phrases), 1)
        text = lower[token.start() : tokens[place + count - 1].end()]
        written = clause[token.start() : token.end()]
        stands_out = written[1:] != written[1:].lower() or (written != token[0] and token.start() > 0)
        member = known.members.get(text.replace("_", " ")) or known.members.get(_VARIANT.sub("", text))
        before = tokens[place - 1][0] if place else ""
        if member and (stands_out or not clause.isascii() or _is_meant(member, text, before)):
            yield Word(member.name, VALUE, text, member.group, member.tag)
        else:
            is_code = bool(re.search(r"[\d./:@_#]", text)) or clause[token.start() - 1 : token.start()] == "`"
            is_capitalised = written != token[0]
            yield _word(text, is_code or stands_out or (is_capitalised and zipf(text) < _EVERYDAY + 0.8))
        place += count


def _is_meant(member: Member, text: str, before: str) -> bool:
    """Whether a word such as "go" or "slack" names the product, given the word before it."""
    is_product = member.tag not in ("", *_ADJECTIVAL_TAGS)
    return not is_product or zipf(text) < _EVERYDAY or before in _BEFORE_A_PRODUCT or (not before and text != "go")


def _word(text: str, is_name: bool) -> Word:
    known = lexicon()
    if role := known.roles.get(text):
        return Word(text, role, text)
    if text not in known.synonyms and (text in function_words.ENGLISH or text in function_words.CHINESE):
        return Word(text, EMPTY, text)
    return Word(known.key(text), NAME if is_name and text not in known.phrases else PLAIN, text)


def _chinese(run: str) -> Iterator[Word]:
    """The words of a run of Chinese characters.

    A known phrase wins wherever it does not cut through a word of the segmenter's, or that word is made of them.
    """
    import rjieba

    known = lexicon()
    if found := next((phrase for phrase in _long_phrases() if phrase in run), None):
        before, _, after = run.partition(found)
        yield from (*_chinese(before), _known(found, False), *_chinese(after))
        return
    pieces = [(part, tag) for piece, tag in rjieba.tag(run) for part in _known_parts(piece)]
    place = 0
    while place < len(pieces):
        joined = ["".join(piece for piece, _ in pieces[place : place + n]) for n in range(1, 5)][: len(pieces) - place]
        count = max((n for n, text in enumerate(joined, 1) if text in known.phrases), default=1)
        yield _known(joined[count - 1], pieces[place][1].startswith(("nr", "ns", "nt")))
        place += count


def _known(text: str, is_name: bool) -> Word:
    member = lexicon().members.get(text)
    return Word(member.name, VALUE, text, member.group, member.tag) if member else _word(text, is_name)


@cache
def _long_phrases() -> list[str]:
    """The Chinese phrases that are too long to turn up by chance, and so are found before the segmenter cuts."""
    found = (
        phrase
        for phrase in lexicon().phrases
        if _IS_HAN(phrase) and (len(phrase) > 2 or re.match("周[一二三四五六日]|线上|地铁|走道", phrase))
    )
    return sorted(found, key=lambda phrase: (-len(phrase), phrase))


def _known_parts(piece: str) -> list[str]:
    """A word of the segmenter's, cut further where known phrases are in it."""
    phrases = lexicon().phrases
    if piece in phrases:
        return [piece]
    for cut in range(len(piece) - 1, 0, -1):
        head, tail = piece[:cut], piece[cut:]
        if head in phrases and tail in phrases and (len(piece) > 2 or head in "不没别要用都只就也"):
            return [head, tail]
        if min(len(head), len(tail)) > 1 and (head in phrases or tail in phrases):
            return [*_known_parts(head), *_known_parts(tail)]
    return ["不", piece[1:]] if piece.startswith("不") and len(piece) > 1 else [piece]
