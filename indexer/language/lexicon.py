"""Loads the word lists of alternatives.toml and vocabulary.toml."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from indexer.text.terms import term_of


class Member(NamedTuple):
    """One of a group of alternatives, as Jest is of the test runners."""

    name: str
    group: str
    tag: str


class Lexicon(NamedTuple):
    members: dict[str, Member]  # By spelling.
    implied: dict[str, frozenset[str]]  # By group.
    synonyms: dict[str, str]
    roles: dict[str, str]  # A word, and the list in vocabulary.toml that holds it.
    qualifiers: frozenset[str]
    others: frozenset[str]
    general: frozenset[str]
    attributes: frozenset[str]
    kinds: dict[str, str]  # A word, and the wider one that covers it.
    occupations: tuple[str, ...]  # As spelled.
    phrases: frozenset[str]  # Every spelling.

    def key(self, word: str) -> str:
        """What a word is compared by. Its forms and its synonyms have the same key."""
        if synonym := self.synonyms.get(word):
            return synonym
        stem = term_of(word)
        return self.synonyms.get(stem, stem)


def _spellings(written: str) -> list[list[str]]:
    """For each thing in a word list, its spellings."""
    return [[spelling.replace("_", " ") for spelling in group.split("=")] for group in written.split()]


@cache
def lexicon() -> Lexicon:
    groups, words = (
        tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))
        for name in ("alternatives.toml", "vocabulary.toml")
    )
    members = {
        spelling: Member(same[0], name, group.get("tag", "").format(same[0].replace(" ", "-")))
        for name, group in groups.items()
        for same in _spellings(group["members"])
        for spelling in same
    }
    synonyms = {
        form: term_of(same[0])
        for same in _spellings(words.pop("synonyms"))
        for spelling in same
        for form in (spelling, term_of(spelling))
    }

    def keys(written: str) -> frozenset[str]:
        return frozenset(synonyms.get(word) or term_of(word) for word in written.split())

    kinds = {
        word: wider
        for same in _spellings(words.pop("kinds"))
        for wider in keys(same[0])
        for word in keys(" ".join(same[1:]))
    }
    others = keys(words.pop("others"))
    qualifiers, general, attributes, occupations = map(
        words.pop, ("qualifiers", "general", "attributes", "occupations")
    )
    roles = {same[0]: role for role, written in reversed(words.items()) for same in _spellings(written)}
    implied = {name: keys(group.get("implied", "")) for name, group in groups.items()}
    phrases = frozenset({*members, *synonyms, *roles, *qualifiers.split(), *attributes.split()})
    return Lexicon(
        members=members,
        implied=implied,
        synonyms=synonyms,
        roles=roles,
        qualifiers=keys(qualifiers),
        others=others,
        general=keys(general),
        attributes=keys(attributes),
        kinds=kinds,
        occupations=tuple(occupations.split()),
        phrases=phrases,
    )
