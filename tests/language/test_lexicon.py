from helpers import PROJECT

from indexer.text.chinese import simplify


def test_the_rules_are_written_in_the_characters_that_text_is_folded_to():
    sources = [*(PROJECT / "indexer/language").glob("*.toml"), PROJECT / "indexer/text/function_words.py"]
    assert len(sources) > 1
    assert [c for path in sources for c in set(path.read_text("utf-8")) if simplify(c) != c] == []
    assert simplify("什麼 什么") == "什么 什么"
