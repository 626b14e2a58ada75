"""Whether two like statements are about one thing. Often it is only their headings that tell."""

import posixpath
import re

from indexer.language.lexicon import lexicon
from indexer.notes.headings import is_shape
from indexer.notes.model import is_bare_date
from indexer.review.checks.sayings import Saying, Sayings

_SAYS_WHOSE = re.compile(
    r"\b(?:we|our|I|my)\b|^\W*(?:use|always|never|do not|don['’]t)\b|我|一律|[统統]一", re.IGNORECASE
)
_SAYS_WHICH = re.compile(r"\W*(?:the|all)\b", re.IGNORECASE)
_LEANS_ON_ITS_HEADING = re.compile(r"\W*(?:(?:he|she|it|they|his|her|its|their|is|has)\b|[他她它])", re.IGNORECASE)
_WORDS_THAT_NAME_A_THING = 3


def are_of_one_thing(sayings: Sayings, first: Saying, second: Saying) -> bool:
    one, other = (set(sayings.terms(" ".join(_headings(sayings, saying)))) for saying in (first, second))
    if one and other and (one <= other or other <= one):
        return True
    if one and other and _are_two_of_a_kind(first, second, one, other):
        return False
    if all(_SAYS_WHOSE.search(saying.text) for saying in (first, second)):
        return True
    folder, other_folder = (posixpath.dirname(saying.row.path).removeprefix("memory") for saying in (first, second))
    if one and other and folder == other_folder != "" and not first.row.date:
        return False  # As in a folder of people or of clients.
    if any(_LEANS_ON_ITS_HEADING.match(saying.text) for saying in (first, second)):
        return False
    shared = [word for word in sayings.terms(first.text).keys() & sayings.terms(second.text).keys() if word.isalpha()]
    names_its_thing = any(_SAYS_WHICH.match(saying.text) for saying in (first, second))
    return names_its_thing or len(shared) >= _WORDS_THAT_NAME_A_THING or not one.union(other).isdisjoint(shared)


def _are_two_of_a_kind(first: Saying, second: Saying, one: set[str], other: set[str]) -> bool:
    """As are two parts of one topic, "Restoring the shop" and "Restoring the blog", or Staging and Production."""
    if (first.row.path, first.row.topic) == (second.row.path, second.row.topic):
        return True
    qualifiers = lexicon().qualifiers
    are_siblings = len(one & other) >= max(len(one - other), len(other - one))
    return are_siblings or bool((one - other) & qualifiers and (other - one) & qualifiers)


def _headings(sayings: Sayings, saying: Saying) -> list[str]:
    headings = (saying.row.topic, sayings.view.document(saying.number).subheadings, saying.lead_in)
    return [heading for heading in headings if heading and not is_shape(heading) and not is_bare_date(heading)]
