"""Makes an English clause stand alone: with its subject and, where that is certain, in the third person."""

import re

from indexer.language.lexicon import lexicon

_ADVERBS = (
    "also always usually never normally generally typically mostly mainly only really just still currently actually now"
    " much strongly personally absolutely definitely often primarily already recently all both"
).split()
HOW = rf"(?:(?:{'|'.join(_ADVERBS)}) )*"
# Only a word that is known to be a verb is conjugated. What follows "I" may be anything: "I kinda", "I and", "I put".
_VERBS = frozenset(
    """use prefer like love hate dislike avoid want need live work run own manage lead teach study speak eat drink
    drive write deploy follow build keep store host commit review go do take make ship test
    branch squash rebase require""".split()
)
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
_CONTRACTED = {"m": "is", "re": "is", "ve": "has", "ll": "will"}
_FIRST_PERSON = re.compile(r"\b(?:I|(?i:im|me|my|mine|myself|we|us(?<!US)|our|ours|ourselves))\b(?![/-])")
_SUBJECT_AND_VERB = re.compile(rf"(I|we)(?:'?(m|re|ve|ll)\b| ((?:{HOW}no longer )?{HOW})([a-z']+)\b(?!-))", re.I)
# A second verb may follow, which would have to change too. A name or a product is none.
_GOES_ON = re.compile(r"(?:,|\b(?:and|but|or|then)) (?!not\b|an?\b|the\b|and\b|or\b|but\b)([a-z]\w*)")


def _conjugated(verb: str) -> str | None:
    if verb in _IRREGULAR or verb in _UNCHANGED or re.search("^[a-z]{2,}[^e]ed$", verb):
        return _IRREGULAR.get(verb, verb)
    if verb not in _VERBS:
        return None
    return re.sub("(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("s", "sh", "ch", "o")) else "s")


def _reworded(text: str) -> str | None:
    """A text that starts with "I", "we", "my" or "our" in the third person, or None if that is not certain."""
    first, _, rest = text.partition(" ")
    if _FIRST_PERSON.search(rest):
        return None
    if first.lower() in ("my", "our"):
        return f"User's {rest}" if first.lower() == "my" else f"The {rest}"
    found = _SUBJECT_AND_VERB.match(text)
    if not found or any(word not in lexicon().members for word in _GOES_ON.findall(rest)):
        return None
    who, contracted, adverbs, verb = found.groups()
    conjugated = _CONTRACTED[contracted.lower()] if contracted else _conjugated(verb.lower())
    if conjugated is None:
        return None
    return f"{'User' if who.lower() == 'i' else 'Team'} {adverbs or ''}{conjugated}{text[found.end() :]}"


def third_person(text: str, _script: str) -> str:
    if re.match(r"(?i)(?:I|im|we|my|our)(?:'\w+)? ", text) or re.search(r"\band (?:I|me)\b", text):
        return _reworded(text) or f"User said: {text}"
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
