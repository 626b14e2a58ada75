import pytest
from helpers import read
from helpers.notes import texts_by_topic

from indexer.notes.parse import parse_note


def test_text_between_two_rules_is_not_front_matter():
    assert "Just a remark." in [text for _, text in texts_by_topic("---\nJust a remark.\n---\nbody\n")]


def test_yaml_aliases_are_refused():
    note = parse_note("memory/a.md", "---\na: &a [x, x]\nb: [*a, *a]\n---\nbody\n", 1200)
    assert "aliases are not allowed" in note.warnings[0]


@pytest.mark.parametrize(
    "header",
    [
        "---\nprivate: true\n---\n",
        "---\nPrivate: Yes # mine\n---\n",
        "---\nname: a: b\nprivate: true\n---\n",
        "---\nmetadata:\n  private: true\n---\n",
        "\n---\nprivate: true\n---\n",
        "---\nprivate:true\n",
        "# Title\n\n----\nprivate: true\n----\n",
        "+++\nprivate = true\n+++\n",
        "---\n{name: a, private: true}\n---\n",
        "---\r\nprivate: 'true'\r\n---\r\n",
    ],
)
def test_private_holds_however_it_is_written(header):
    assert parse_note("memory/a.md", header + "body\n", 1200).blocks == []


def test_private_false_is_not_private():
    assert texts_by_topic("---\nprivate: false\n---\nbody\n", "memory/a.md") == [("a", "body")]


def test_invalid_front_matter_is_left_alone_with_one_warning(adopt, root):
    note = "---\ntitle: Oven: repairs\n---\nThe gasket split.\n"
    ws = adopt({"memory/a.md": note})
    for _ in range(2):
        assert ws.sync().warnings == [
            "memory/a.md:2: front matter is not valid YAML (unquoted colon); indexed as plain text. Quote the value."
        ]
    assert read(root, "memory/a.md") == note and ws.search("gasket")[0].topic == "Oven: repairs"


RULE = "_" * 70


@pytest.mark.parametrize(
    "top",
    [
        f"{RULE}\n\n## private: true\n",
        f"{RULE}\n\n## title: Diary private: true\n",
        f"{RULE}\n\ntags:\n\n- home private: yes\n\n{RULE}\n",
        "* * *\n\nprivate: true\n-------------\n",
        "***\n\n## private：是\n",
        "\\--- private: true ---\n",
        "------------------------------\n\n## private: true\n",
        "## private: true\n",
        "title: Diary\nprivate: true\n",
    ],
)
def test_a_private_note_that_a_formatter_mangled_stays_private_and_is_named(adopt, top):
    ws = adopt({"memory/a.md": f"{top}\n# Diary\n\nwombat\n"})
    assert not ws.search("wombat")
    assert "memory/a.md:1: says `private`" in ws.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "# Packages\n\nThe wombat package has private: true set.\n",
        f"{RULE}\n\n## private: false\n\nwombat\n",
        "Note: set `private: true` in wombat's package.json.\n",
        "Note: keep this private: wombat is shy.\n",
    ],
)
def test_a_note_that_only_speaks_of_privacy_is_not_private(adopt, text):
    assert adopt({"memory/a.md": text}).search("wombat")
