"""Setting the current topic by hand. `recall/current_topic.py` has the rules by which turns change it."""

from indexer.call import Call, read_only
from indexer.recall.ledger import Ledger
from indexer.recall.recording import latest_ledger, turn_store_of
from indexer.recall.results import CurrentTopic
from indexer.recall.topic_file import LONGEST_NAME, LONGEST_SUMMARY, one_line
from indexer.search.lookup import suggestion
from indexer.sync.refreshing import copy_topic_to_index
from indexer.text.size import well_formed


def set_topic(call: Call, name: str | None, summary: str | None) -> CurrentTopic:
    view = call.view()
    typed = one_line(well_formed(name or ""), LONGEST_NAME)
    named = view.topics_called(typed)
    topic = named[0] if len(named) == 1 else typed
    if typed and topic not in view.by_topic:
        call.warn(f"No note has the topic {typed!r}; it is set all the same.{suggestion(view, typed)}")
    with turn_store_of(call).lock():
        ledger = _ledger_with_topic(call, topic, summary)
        ledger.save()
    copy_topic_to_index(call)
    return ledger.current


@read_only
def _ledger_with_topic(call: Call, topic: str, summary: str | None) -> Ledger:
    ledger = latest_ledger(call)
    sentence = ledger.summarise(topic) if summary is None else one_line(well_formed(summary), LONGEST_SUMMARY)
    ledger.set_by_hand(CurrentTopic(topic, sentence) if topic else CurrentTopic())
    return ledger
