import pytest

from indexer.text.european import language_of_message


@pytest.mark.parametrize(
    ("language", "message"),
    [
        ("de", "Was kommt von dem Mond aus?"),
        ("fr", "Est-ce que les chats sont avec nous ?"),
        ("es", "¿Cuál es la capital de los vascos?"),
        ("it", "Dove sono le chiavi nel film?"),
        ("pt", "Onde ficam as praias na ilha?"),
        ("nl", "Hoe hoog is de toren in de stad?"),
        ("en", "van door hinge"),
        ("en", "MIT licence, CI on OS X"),
    ],
)
def test_function_words_are_those_of_the_messages_language(language, message):
    assert language_of_message(message.strip("¿?").split()) == language
