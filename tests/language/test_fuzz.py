from helpers.fuzzing import fuzz, text_of
from hypothesis import given

from indexer.language.contradiction import contradiction, rival_words
from indexer.language.extraction import choices, findings
from indexer.recall.message import read_message
from indexer.search.query import query_terms

speech = text_of(
    "I¦we¦My¦use¦prefer¦is¦not¦never¦always¦over¦instead of¦before¦after¦and¦but¦only¦Remember that¦No,"
    "¦from now on¦name"
    "¦Postgres¦MySQL¦vim¦tabs¦port¦version¦every¦May¦March¦pm¦days¦k¦$¦%¦-¦.¦,¦:¦?¦`¦1¦3¦30¦1.2.3"
    "¦2026-01-02¦two¦Ana¦٣ days"
    "¦我¦我们¦用¦是¦不¦喜欢¦记住¦以后¦不对¦先¦再¦而不是¦每¦十¦三¦百¦万¦点¦半¦月¦号¦个¦天¦，¦。¦ﬁ¦ı¦K¦½¦㎏",
    14,
)


@fuzz
@given(speech)
def test_any_message_can_be_read(message):
    assert all(finding.content.strip() and "\ue000" not in finding.tags for finding in findings(message))
    assert all(typed in message for typed, _ in choices(message))
    assert all(term and weighted.weight > 0 for term, weighted in query_terms(read_message(message).said).items())


@fuzz
@given(speech, speech, speech)
def test_contradiction_goes_both_ways(shared, first, second):
    assert bool(contradiction(shared + first, shared + second)) == bool(contradiction(shared + second, shared + first))
    assert all(isinstance(word, str) for word in rival_words(shared))
