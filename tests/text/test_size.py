from indexer.text.size import estimate_tokens, split_lines


def test_lines_break_only_where_editors_break_them():
    assert split_lines("a\x0cb\u2028c\r\nd\re\n") == ["a\x0cb\u2028c\r\n", "d\r", "e\n"]


def test_a_chinese_character_costs_four_latin_ones():
    assert estimate_tokens("記憶" * 50) == estimate_tokens("abcd" * 100) == 100
