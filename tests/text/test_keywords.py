import pytest

from indexer.text.keywords import keywords, without_code


def test_keywords_are_uncommon_whole_words_as_written():
    chosen = keywords("Fallback", "", "The fallback will use qwen. 斷網時改用備援伺服器。~~zebra~~\n[secret]", 8)
    assert {"qwen", "伺服器"} <= set(chosen)
    assert not {"fallback", "will", "The", "zebra", "secret", "援伺"} & set(chosen)


@pytest.mark.parametrize(
    ("text", "unwanted"),
    [
        ("Press f or y/n, e.g. on Tuesdays in March, for the kiln.", {"f", "y/n", "e.g", "Tuesdays", "March"}),
        ("Rendez-vous avec l'architecte. The kiln.", {"avec", "l'architecte"}),
        ("Termin mit dem Vermieter. The kiln.", {"mit", "dem"}),
        ("斷網時改用備援。客戶問能不能延到下週。kiln", {"時改", "網時", "問能", "延到"}),
    ],
)
def test_letters_dates_function_words_and_fragments_are_no_keywords(text, unwanted):
    chosen = keywords("", "", text, 20)
    assert "kiln" in chosen and not unwanted & set(chosen)


def test_code_gives_keywords_only_where_there_is_no_prose():
    code = "```\nzorblax --force\n```\n"
    assert "zorblax" in without_code(code) and "zorblax" not in without_code(code + "The kiln is hot. " * 6)
