from helpers import BACKUPS
from helpers.prompts import OTHER, REQUEST, WRAPPERS

from indexer.transcripts.prompts import read_prompt


def test_recall_and_extraction_see_only_the_words(ws):
    for number, wrapper in enumerate(WRAPPERS):
        recalled = ws.recall(wrapper.replace("@", BACKUPS), session=str(number))
        assert [block.topic for block in recalled.blocks] == ["Backups"], wrapper
        found = ws.extract(wrapper.replace("@", REQUEST))
        assert [entry.content for entry in found] == ["User's locker is number 12"], wrapper


def test_a_paste_is_matched_but_not_remembered(ws):
    prompt = f'<pasted_content id="0a1f">\n{OTHER}\n</pasted_content id="0a1f">\n{REQUEST}'
    assert OTHER in read_prompt(prompt).words and "pasted_content" not in read_prompt(prompt).words
    assert [entry.content for entry in ws.extract(prompt)] == ["User's locker is number 12"]
