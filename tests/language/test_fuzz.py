from helpers.fuzzing import fuzz, text_of
from hypothesis import assume, given
from hypothesis import strategies as st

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


openings = st.sampled_from(["Remember that ", "We use ", "I prefer ", "My name is ", "No, we use ", "记住", "我们用"])
tasks = st.sampled_from(["Style the header with Tailwind ", "Do the menu in Postgres ", "用 MySQL 写 "])


@fuzz
@given(speech)
def test_any_message_can_be_read(message):
    findings(message)
    choices(message)
    terms = query_terms(read_message(message).said)
    assert all(term and weighted.weight > 0 for term, weighted in terms.items())
    assume(terms)


@fuzz
@given(openings, speech)
def test_a_finding_has_content_and_no_placeholder(opening, rest):
    found = findings(opening + rest)
    assert all(finding.content.strip() and "\ue000" not in finding.tags for finding in found)
    assume(found)


@fuzz
@given(tasks, speech)
def test_a_choice_is_named_as_it_was_typed(task, rest):
    found = choices(task + rest)
    assert all(typed in task + rest for typed, _ in found)
    assume(found)


rivals = st.sampled_from(
    [("We use Postgres ", "We use MySQL "), ("The port is 1 ", "The port is 30 "), ("我们用 vim ", "我们不用 vim ")]
)


@fuzz
@given(speech, st.tuples(speech, speech) | rivals, st.booleans())
def test_contradiction_goes_both_ways(shared, endings, shared_first):
    first, second = (shared + own if shared_first else own + shared for own in endings)
    assert bool(contradiction(first, second)) == bool(contradiction(second, first))
    assert all(isinstance(word, str) for word in rival_words(first))
    assume(contradiction(first, second))
