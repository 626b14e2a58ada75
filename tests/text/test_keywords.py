from indexer.text.keywords import keywords


def test_keywords_are_uncommon_whole_words_as_written():
    chosen = keywords("Fallback", "", "The fallback will use qwen. 斷網時改用備援伺服器。~~zebra~~\n[secret]", 8)
    assert {"qwen", "伺服器"} <= set(chosen)
    assert not {"fallback", "will", "The", "zebra", "secret", "援伺"} & set(chosen)
