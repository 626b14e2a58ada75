"""Questions find notes however the two are spelled, and find nothing by accident."""

import pytest
from helpers import FULL, append, write

from indexer.search.question import question_terms
from indexer.workspace import open_workspace_of

NOTES = {
    "Laptops": "Spare SSDs are in the drawer. One VM builds the installer, and the llms run overnight.",
    "Mail": "The e-mail digest leaves at six. Run the clean-up afterwards.",
    "Walks": "Take the offroad path past the lighthouse and the power station.",
    "Site": "The site is built with Node 20.11.1 and node.js tooling.",
    "Shop": "The shop is built with Node 20.1.11.",
    "Compiler": "The firmware needs GCC 13.2, and its dashboard is minimal.",
    "Family": "Maria keeps the calendar. The winter tyres are in the garage, by the combat boots.",
    "Lager": "Die Lieferungen kommen von Herrn Mueller aus Köln.",
    "Kiosque": "Les journaux sont livrés avec les imprimantes.",
    "Oficina": "Las luces de los almacenes se apagan solas.",
    "Ufficio": "Le bollette sono nel cassetto.",
    "Sala": "As reuniões ficam na sala azul.",
    "Kantoor": "De afspraken staan in de agenda.",
}


@pytest.fixture
def notes(adopt):
    return adopt({FULL: "".join(f"## {topic}\n\n{text}\n\n" for topic, text in NOTES.items())})


def terms(ws, text, **options):
    with open_workspace_of(ws).call() as call:
        return question_terms(call.view(), text, **options)


def first_topics(ws, queries):
    return {query: next((hit.topic for hit in ws.search(query)), None) for query in queries}


@pytest.mark.parametrize(
    "wanted",
    [
        dict.fromkeys(("SSD", "ssd", "ssds", "VMs", "vms", "LLM"), "Laptops"),
        {"email": "Mail", "cleanup": "Mail", "off-road": "Walks", "light house": "Walks", "powerstation": "Walks"},
        {"node 20.11": "Site", "node 20.1": "Shop", "v20.11": "Site", "nodejs": "Site", "13.2.1": "Compiler"},
        dict.fromkeys(
            ("firmwre", "firmwarre", "firmwate", "frimware", "ifrmware", "Dashbaord", "dashbords"), "Compiler"
        ),
        dict.fromkeys(("Lieferung", "Müller", "Koeln", "Wann ist die Lieferung?"), "Lager"),
        {"où est le journal ?": "Kiosque", "l'imprimante": "Kiosque", "almacén": "Oficina", "bolletta": "Ufficio"},
        {"reunião": "Sala", "afspraak": "Kantoor"},
    ],
    ids=["acronyms", "compounds", "versions", "slips", "german", "romance", "irregular"],
)
def test_another_spelling_finds_the_note(notes, wanted):
    assert first_topics(notes, wanted) == wanted


def test_a_word_that_may_be_intended_is_not_respelled(notes):
    meant = (
        "Marta",
        "linter",
        "winders",
        "wombat",
        "garbage",
        "minimap",
        "`firmwre`",
        "firmwre firmwre",
        "load_firmwre",
    )
    assert first_topics(notes, meant) == dict.fromkeys(meant)
    assert "firmwar" not in terms(notes, "firmwre", typed=False)


def test_a_respelling_replaces_the_typed_word_at_a_lower_weight(notes, root):
    (exact,), (slipped,) = terms(notes, "firmware").items(), terms(notes, "shoudl the firmwre").items()
    assert slipped[0] == exact[0] and slipped[1].weight < exact[1].weight and slipped[1].words == 1
    append(root, FULL, "## Band\n\nFirmwre is the name of the band.\n")
    assert [hit.topic for hit in notes.search("firmwre")] == ["Band"]


def test_a_removed_word_corrects_nothing(notes, root):
    write(root, {"memory/pets.md": "The axolotl eats at noon.\n"})
    assert notes.search("axolotel")
    (root / "memory/pets.md").unlink()
    assert notes.search("axolotel") == []


def test_foreign_function_words_recall_nothing(notes):
    for session, message in enumerate(
        ("Die Katze ist aus dem Haus", "Les chats sont avec nous", "Le chiavi sono nel bar")
    ):
        assert notes.recall(message, session=str(session)).text == ""
    assert "Mueller" in notes.recall("Von wem kommt die Lieferung?").text


def test_folders_and_file_names_say_what_a_note_is_about(adopt):
    ws = adopt(
        {
            "memory/clients/acme/contact.md": "Ring Dora.\n",
            "memory/clients/zenith/contact.md": "Ring Emil.\n",
            "memory/2025-03-04-roof-survey.md": "## Visit\n\nTwo slates are loose.\n",
            "memory/2025-03-05.md": "# Lisbon trip\n\n## Hotel\n\nRoom 12.\n",
        }
    )
    assert ws.search("zenith contact")[0].text == "Ring Emil."
    assert first_topics(ws, ["roof survey", "lisbon"]) == {"roof survey": "Visit", "lisbon": "Lisbon trip"}


@pytest.mark.parametrize("mark", ["¯\\_(ツ)_/¯", "´", "¨ \u0301", "(´･ω･`)"])
def test_an_accent_without_a_letter_is_no_word(ws, mark):
    assert "Restic" in ws.recall(f"when does restic copy the database? {mark}").text
    assert ws.search(f"restic {mark}")[0].topic == "Backups"
