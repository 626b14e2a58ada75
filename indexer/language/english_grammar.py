"""Rewords an English clause so that it stands alone: with its subject, and in the third person."""

import re

from indexer.language.lexicon import lexicon

_ADVERBS = (
    "also always usually never normally generally typically mostly mainly only really just still currently actually now"
    " much strongly personally absolutely definitely often primarily already recently all both"
).split()
HOW = rf"(?:(?:{'|'.join(_ADVERBS)}) )*"
_UNCHANGED = frozenset(
    """can can't cannot could must should will won't would may
    had was did got went took made said told bought left met lost sold kept""".split()
)
_IRREGULAR = {
    "am": "is",
    "are": "is",
    "have": "has",
    "don't": "doesn't",
    "dont": "doesn't",
    "were": "was",
    "aren't": "isn't",
    "haven't": "hasn't",
}
_CONTRACTED = {"m": "is", "re": "is", "ve": "has", "d": "would", "ll": "will"}
_LATER_PRONOUNS = {
    "i": "they",
    "i'm": "they're",
    "my": "their",
    "me": "them",
    "we": "they",
    "our": "the",
    "us": "them",
    "myself": "themselves",
}


def _conjugated(verb: str) -> str:
    if verb in _IRREGULAR or verb in _UNCHANGED or re.search("[^e]ed$", verb):
        return _IRREGULAR.get(verb, verb)
    return re.sub("(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")


def third_person(text: str, _traditional: bool) -> str:
    def subject(found: re.Match[str]) -> str:
        who = "User" if found[1].lower() == "i" else "Team"
        verb = _CONTRACTED[found[2].lower()] if found[2] else f"{found[3]}{_conjugated(found[4].lower())}"
        return f"{who} {verb}"

    if re.search(r"(?i)\band (?:I|me)\b|^(?:I|we|my)\b.+\b(?:I|me)\b", text):  # No rule can be trusted to reword this.
        return f"User said: {text}"
    text = re.sub(rf"^(I|we)(?:'?(m|re|ve)\b|(?!') ({HOW})([a-z']+))", subject, text, flags=re.IGNORECASE)
    text = re.sub(r"^(I|we)'(d|ll)\b", subject, text, flags=re.IGNORECASE)
    text = re.sub(r"^my\b", "User's", text, flags=re.IGNORECASE)
    text = re.sub(r"^(?:our|this) (?=\w)", "The ", text, flags=re.IGNORECASE)
    if text.startswith(("User", "Team")):
        text = re.sub(
            r"\b(?:[Ii]'m|[Ii]|[Mm]y(?:self)?|me|we|our|us)\b(?![/.'-])",
            lambda word: _LATER_PRONOUNS[word[0].lower()],
            text,
        )
    starts_with_a_word = re.match(r"[a-z']+\b(?![./-]\w)", text)
    if starts_with_a_word and text.split()[0] not in lexicon().members:  # A product, such as pnpm, keeps its case.
        return text[:1].upper() + text[1:]
    return text


def with_subject(clause: str, earlier: str) -> str:
    """The clause with the subject that it leaves out, as the second does in "we use React and prefer Tailwind"."""
    subject = re.match(r"(I|we)\b", earlier, re.IGNORECASE)
    if subject and re.match(rf"{HOW}(?:prefer|hate|love|like|live|work|use|deploy)\b", clause):
        return f"{subject[0]} {clause}"
    if not subject and re.match(r"(?i)based in |(?:just )?moved to ", clause):
        opening = "I am" if clause[0] in "Bb" else "I"
        return f"{opening} {clause[0].lower()}{clause[1:]}"
    if subject and re.match(r"(?:working on|building|based in|living in|an?)\b", clause):
        return f"{subject[0]} {'am' if len(subject[0]) == 1 else 'are'} {clause}"
    return clause
