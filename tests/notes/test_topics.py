import pytest
from helpers import FULL, index_lines, read

from indexer.notes.headings import is_about_any_day, is_diary_title, is_shape, subject_of
from indexer.notes.model import CONTENT_KINDS
from indexer.notes.parse import parse_note


def topics(path, text):
    blocks = parse_note(path, text, 1200).blocks
    return list(dict.fromkeys(block.topic for block in blocks if block.kind in CONTENT_KINDS))


@pytest.mark.parametrize(
    "heading", ["Status", "2. Background", "Key findings", "Notizen", "結論", "其他备注", "General"]
)
def test_these_headings_could_stand_in_any_note(heading):
    assert is_shape(heading) and is_about_any_day(heading)


@pytest.mark.parametrize("heading", ["Keys", "A", "Status page", "Resume", "Context window", "Issue 412", "背景音樂"])
def test_these_headings_name_a_subject(heading):
    assert not is_shape(heading)


@pytest.mark.parametrize(
    "heading", ["Boiler", "09:30 — Boiler", "Boiler (continued)", "Boiler, Mon 3 March", "3. Boiler", "Boiler 14:05"]
)
def test_a_subject_is_the_same_on_any_day(heading):
    assert subject_of(heading) == "Boiler"


def test_a_diarys_title_is_no_subject_but_one_about_memory_is():
    assert all(map(is_diary_title, ["Daily log 2026-03-01", "Mabel's journal", "2026-03-01 工作日誌"]))
    assert not any(map(is_diary_title, ["Memory leak in the parser", "Memory leak investigation", "Daily tax problem"]))


@pytest.mark.parametrize("heading", ["PR #412", "Issue #7", "Issue 7", "Sermon on John 3:16", "Screens 16:10 or 16:9"])
def test_a_number_that_names_a_thing_stays(heading):
    assert topics("memory/2026-03-01.md", f"## {heading}\n\nSome text.\n") == [heading]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("2026-03-01.md", "# Roof leak\n\n## Status\n\nWet.\n\n## Roofer\n\nComes on Monday.\n", ["Roof leak"]),
        ("2026-03-01.md", "---\ntitle: Roof leak\n---\n## 結論\n\nWet.\n", ["Roof leak"]),
        ("2026-03-01.md", "# 2026-03-01\n\n## 10:15 Van\n\nTyres.\n\n## Notes\n\nRain.\n", ["Van", "2026-03-01"]),
        ("2026-03-01.md", "## Today\n\n### Van\n\nTyres.\n\n### Next steps\n\nPay.\n", ["Van", "2026-03-01"]),
        ("2026-03-01-roof-leak.md", "## Summary\n\nWet.\n", ["roof-leak"]),
        ("clients/acme/status.md", "# Status\n\nLate.\n", ["acme › Status"]),
        ("kiln.md", "# Notes\n\nHot.\n", ["kiln"]),
        ("MEMORY_FULL.md", "# Memory\n\n## Misc\n\nRain.\n\n### Van\n\nTyres.\n", ["Other notes", "Van"]),
    ],
)
def test_topics_are_subjects(path, text, expected):
    assert topics(f"memory/{path}", text) == expected


def test_only_a_huge_section_is_split_at_its_subheadings():
    def section(lines):
        return "## Shop\n\n" + "".join(f"### {part}\n\n" + "It needs care.\n\n" * lines for part in ("Till", "Oven"))

    assert topics(FULL, section(10)) == ["Shop"]
    assert topics(FULL, section(300)) == ["Shop › Till", "Shop › Oven"]


def test_a_long_run_of_unrelated_bullets_is_not_named_after_the_last_heading():
    def run(subject):
        return "## Printer\n\nIt jams.\n\n" + "".join(
            f"- The {subject} got part {n}, {'as ever ' * 9}.\n" for n in range(60)
        )

    assert topics(FULL, run("van")) == ["Printer", "Other notes"]
    assert topics(FULL, run("printer")) == ["Printer"]


def test_a_subject_of_several_days_is_one_topic_and_shared_headings_join_nothing(adopt, root):
    ws = adopt(
        {
            "memory/2026-03-01.md": "# Roof leak\n\n## Conclusion\n\nThe flashing is torn.\n",
            "memory/2026-03-02.md": "# Lisbon trip\n\n## Conclusion\n\nTake the sleeper.\n",
            "memory/2026-03-09.md": "## 14:00 Roof leak (follow-up)\n\nThe scaffold is up.\n",
        }
    )
    assert [line.partition("]")[0] for line in index_lines(root)[1:]] == ["- [Roof leak", "- [Lisbon trip"]
    assert [hit.text for hit in ws.show("Roof leak")][-2:] == ["The flashing is torn.", "The scaffold is up."]
    assert "Conclusion" not in read(root) and len(ws.show("Conclusion")) == 2


def test_recall_names_a_notes_title_once(adopt):
    ws = adopt({"memory/2026-03-01.md": "# Roof leak\n\n## Cause\n\nTorn flashing.\n\n## Fix\n\nNew flashing.\n"})
    text = ws.recall("what about the flashing of the roof leak?").text
    assert text.count("flashing") == 2 and text.count("Roof leak") == 1


def test_turns_on_the_parts_of_a_split_section_keep_to_one_current_topic(adopt):
    things = ("thermostat", "dishwasher", "skylight")
    parts = "".join(
        f"### The {thing}\n\nThe {thing} is serviced by Odell.\n\n{'It is so. ' * 200}\n\n" for thing in things
    )
    ws = adopt({FULL: f"## Shop\n\n{parts}## Van\n\nIt is blue.\n"})
    for thing in (*things, things[0]):
        ws.recall(f"who services the {thing}?", session="a")
    assert ws.topic().topic == "Shop › The skylight"
