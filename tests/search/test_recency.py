import pytest


@pytest.fixture
def updated(adopt):
    return adopt(
        {
            "memory/2025-01-06.md": "## Choir\n\nChoir practice is at seven.\n\n## 停車\n\n停車費是三百元。\n",
            "memory/2025-04-02.md": "## Calls\n\nIda rang to say that choir practice has moved to eight, in the hall.\n"
            "\n## 管委會\n\n今天開會決定，停車費從下個月起調成五百元。\n",
            "memory/2025-05-09.md": "## Errands\n\n- Bought a folder for the choir.\n- The dental practice is shut.\n",
        }
    )


def test_a_later_note_goes_before_the_one_that_it_updates(updated):
    assert [hit.topic for hit in updated.search("when is choir practice?")] == ["Calls", "Choir", "Errands"]
    assert updated.search("停車費是多少")[0].topic == "管委會"


def test_a_question_that_names_a_date_gets_the_note_of_that_date(updated):
    assert updated.search("when was choir practice in January 2025?")[0].topic == "Choir"
