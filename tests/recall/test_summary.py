import pytest


@pytest.mark.parametrize(
    ("note", "summary"),
    [
        ("`src/kiln/controller.py`\n\nThe kiln cools for two days. Then it opens.", "The kiln cools for two days."),
        ("Path: docs/kiln/firing.md\n\n- The kiln cools for two days", "The kiln cools for two days"),
        ("Do these things before a firing:\n\n1. Sweep out the whole kiln.", "Sweep out the whole kiln."),
        ("| Cone | Heat |\n|---|---|\n| six is for all mugs | 1222 |\n\n窯要冷卻兩天才能開。", "窯要冷卻兩天才能開。"),
        ("Ask Dr. Okafor about glazes, e.g. Tenmoku. She knows.", "Ask Dr. Okafor about glazes, e.g. Tenmoku."),
        ("See [the firing log](log.md) for each batch.", "See the firing log for each batch."),
        (f"It is {'very ' * 60}hot.\n\nThe kiln cools for two days.", "The kiln cools for two days."),
        (
            "We pay approx. 300 EUR for gas vs. 90 for wood. It varies.",
            "We pay approx. 300 EUR for gas vs. 90 for wood.",
        ),
        ("Here is what you need to know. See below for more details. It is very hot.", "It is very hot."),
        ("以下是整理的重點。窯要冷卻兩天才能開。", "窯要冷卻兩天才能開。"),
        ("```\nfire --cone 6 and then wait\n```", ""),
    ],
)
def test_the_summary_is_a_whole_telling_sentence(adopt, note, summary):
    assert adopt({"memory/kiln.md": f"# Kiln\n\n{note}\n"}).set_topic("Kiln").summary == summary


def test_a_description_is_the_summary(adopt):
    note = '---\nname: Kiln\ndescription: "How to fire stoneware, and who may"\n---\nIt cools for two days.\n'
    assert adopt({"memory/kiln.md": note}).set_topic("Kiln").summary == "How to fire stoneware, and who may"


def test_a_description_that_is_a_path_is_passed_over(adopt):
    ws = adopt({"memory/kiln.md": "---\ndescription: docs/kiln/firing.md\n---\nThe kiln cools for two days.\n"})
    assert ws.set_topic("kiln").summary == "The kiln cools for two days."
