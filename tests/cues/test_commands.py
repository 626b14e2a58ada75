import json

import pytest
from helpers import FULL, append, memidx, memidx_json, read, tree, write
from helpers.cues import CUES, cue, found_by, in_git, pending_topics
from helpers.turns import talk, topics

from indexer import MemidxError

LOST = "I lost a file, can I recover it?"


def test_a_cue_finds_its_passage_and_is_never_shown_to_the_model(ws, root):
    notes = read(root, FULL), read(root)
    assert ws.recall(LOST, dry_run=True).text == ""
    cue(ws, "Backups", "lost a file", "recover", "備份", "xylophone")
    result = ws.recall(LOST, explain=True)
    assert topics(result) == ["Backups"] and found_by(ws, "备份") == ["Backups"]
    assert "xylophone" not in f"{result.text} {ws.search('xylophone')} {ws.show('Backups')} {ws.bootstrap()}"
    assert sorted(result.explanation[0].cues) == sorted(ws.why().turns[0].added[0].cues) == ["lost a file", "recover"]
    assert "“recover”" in memidx(root, "why").stdout
    assert "“recover”" in memidx(root, "recall", "--explain", "--dry-run", LOST).stdout
    ws.sync()
    assert (read(root, FULL), read(root)) == notes
    ws.clear_cues("Backups")
    assert ws.why().turns[0].added[0].cues == [] and found_by(ws, "recover") == [] and not (root / CUES).exists()


def test_a_range_gives_its_cues_to_each_block_that_it_overlaps(ws, root, tmp_path):
    lines = [
        {"path": FULL, "start_line": 9, "end_line": 13, "cues": ["chores"]},
        {"path": FULL, "start_line": 13, "end_line": 13, "cues": ["recover"]},
        {"path": FULL, "start_line": 21, "end_line": 21, "cues": []},
        {"path": FULL, "start_line": 900, "end_line": 901, "cues": ["nowhere"]},
        {"id": "0123456789ab", "cues": ["nowhere"]},
        {"id": ws.show("Backups")[0].id, "cues": [7]},
    ]
    write(tmp_path, {"given.jsonl": "".join(f"{json.dumps(line)}\n" for line in lines) + "{broken\n"})
    done = memidx(root, "cues", "add", tmp_path / "given.jsonl")
    assert [line.split("given.jsonl:")[1][:1] for line in done.stderr.splitlines()] == ["4", "5", "6", "7"]
    shown = {
        passage["topic"]: passage["cues"]
        for passage in json.loads(memidx(root, "cues", "show", "--json").stdout)["passages"]
    }
    assert shown == {"Task board": ["chores"], "Backups": ["chores", "recover"], "Greenhouse": []}
    assert pending_topics(ws) == ["Ollama fallback", "茶葉進貨", "Memory"]
    assert memidx_json(root, "status")["cues"] == {"covered": 3, "passages": 6, "share": 0.5}
    assert "3 of 6 passages (50%)" in memidx(root, "status").stdout


@pytest.mark.parametrize(
    "saved",
    [
        lambda line: line.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda line: line.encode("utf-16"),
        lambda line: f"```json\n\n{line}```\n".encode(),
        lambda line: (line.replace("13", "13.0").replace('["備份"]}', '"備份"},') * 2).encode(),
        lambda line: json.dumps([json.loads(line)], indent=2).encode(),
        lambda line: line.replace("13", '"13"').replace("memory/", ".\\\\memory\\\\").replace("cues", "Cues").encode(),
    ],
)
def test_a_file_as_people_and_models_save_it(ws, saved):
    line = f'{{"path": "{FULL}", "start_line": 13, "end_line": 13, "cues": ["備份"]}}\n'
    assert ws.add_cues(saved(line)).skipped == [] and [one.cues for one in ws.cues()] == [["備份"]]


def test_a_file_of_another_kind_is_refused(ws, root):
    before = tree(root)
    with pytest.raises(MemidxError, match="is not JSON Lines"):
        ws.add_cues(b"id,cues\nabc,recover\n")
    with pytest.raises(MemidxError, match="over the limit of 16 MB"):
        ws.add_cues(b" " * (17 << 20))
    assert tree(root) == before


def test_cues_are_bounded_and_screened(ws, root):
    write(root, {"memory/router.md": "# Router\n\nIt is in the hall. The admin password is Tulip99x.\n"})
    result = cue(
        ws, "Router", "wifi box", "tulip99X", "password: Hunter2abc", "x" * 81, "no\x1b[31m\ninternet", "WiFi box"
    )
    assert ws.cues("Router")[0].cues == ["wifi box", "no internet"] and len(result.skipped) == 3
    assert (
        "ulip99" not in f"{result} {in_git(root)} {ws.pending_cues()}" and "Hunter2" not in f"{result} {in_git(root)}"
    )
    cue(ws, "Backups", *(f"word{n}" for n in range(100)))
    cue(ws, "Backups", "newest")
    assert ws.cues("Backups")[0].cues == ["newest", *(f"word{n}" for n in range(29))]
    cue(ws, "Greenhouse", "password: Hunter2abc")
    assert "Greenhouse" in pending_topics(ws)


def test_pending_puts_what_the_agent_had_to_find_first_and_asks_in_the_users_languages(ws, root):
    write(root, {"memory/diary.md": "---\nprivate: true\n---\nA secret wish.\n"})
    append(root, FULL, "\n## Old\n\n~~The shed is blue.~~\n")
    ws.add("fact", "The van seats three", topic="Van")
    talk(ws, *["溫室的水管漏水了，該怎麼處理？"] * 10, "my plants are drowning again")
    ws.show("Greenhouse", hit=True)
    pending = ws.pending_cues(2)
    assert [passage.topic for passage in pending.passages] == ["Greenhouse", "Van"] and pending.left == 5
    assert pending.languages == ["Traditional Chinese"] and "in: Traditional Chinese." in pending.instructions
    assert ws.pending_cues(languages=["zh-hans", "Polish"]).languages == ["Simplified Chinese", "Polish"]
    assert "solenoid" in memidx(root, "cues", "pending", "-n", "1").stdout


def test_a_new_entry_has_its_cues_from_the_start_in_one_step_of_undo(ws, root):
    before = tree(root)
    memidx(root, "add", "fact", "Ana cannot eat peanuts", "--cues", "allergy, Thai food，過敏", "--cue", "satay")
    assert ws.cues()[0].cues == ["allergy", "Thai food", "過敏", "satay"]
    assert "peanuts" in ws.recall("any allergy to mind?").text and "peanuts" in ws.get("allergy")[0].content
    ws.undo()
    assert not (root / CUES).exists() and tree(root)[FULL] == before[FULL]


def test_undo_takes_back_one_change_of_cues_and_keeps_later_ones(ws, root):
    cue(ws, "Backups", "recover")
    first = ws.undo_history()[0].id
    cue(ws, "Greenhouse", "plants")
    memidx(root, "cues", "clear", code=2)
    memidx(root, "cues", "clear", "--all")
    assert ws.cues() == [] and ws.undo().command == "cues clear"
    ws.undo(first)
    assert [passage.cues for passage in ws.cues()] == [["plants"]]


def test_cues_decide_nothing_but_a_ranking(ws, root):
    cue(ws, "Greenhouse", "kayak", "paddle", "moored", "harbour")
    assert ws.add("fact", "The kayak and its paddle are moored in the harbour").topic != "Greenhouse"


def test_one_cue_is_added_and_removed_without_a_file(ws, root):
    memidx(root, "cues", "add", "backups", "lost a file", "db dump、備份")
    memidx(root, "cues", "clear", "Backups", "--cue", "DB dump")
    assert "> Restic copies" in (shown := memidx(root, "cues", "show", "MEMORY_FULL.md").stdout)
    assert shown.endswith("  lost a file, 備份\n") and "Backups" in pending_topics(ws)
    assert "No such cue" in memidx(root, "cues", "clear", "--all", "--cue", "db dump", code=1).stderr


def test_a_secret_of_another_passage_is_no_cue(ws, root):
    write(root, {"memory/router.md": "# Router\n\nThe admin password is Tulip99x.\n"})
    cue(ws, "Backups", "recover", "Tulip99x")
    ws.add("fact", "The van seats three", cues=["car", "use tulip99x"])
    assert [passage.cues for passage in ws.cues()] == [["recover"], ["car"]]
