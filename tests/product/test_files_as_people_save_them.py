"""Files as people type and save them give the same result as clean ones, or a message that names the cause."""

import json
import sys

import pytest
from helpers import FIVE_TOPICS, FULL, OLLAMA, append, edit, everything_under, read, tree, write

from indexer import MemidxError, Workspace, clock
from indexer.config.folders import config_file
from indexer.config.settings import allowed_hosts
from indexer.notes.model import find_date

SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
MARCH_28 = [
    "2026-03-28",
    "2026/3/28",
    "2026年3月28日",
    "2026 年 3 月 28 日",
    "28 March 2026",
    "March 28th, 2026",
    "28/03/2026",
    "3/28/2026",
]


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_every_file_saved_another_way(ws, root, tmp_path, saved):
    def results(folder):
        workspace = Workspace(folder)
        workspace.import_entries(folder / "export.json")
        workspace.import_entries(folder / "told.md", imported_from="dana")
        return (
            workspace.search("烏龍 restic wombat okapi", 9),
            [(entry.content, entry.tags) for entry in workspace.list_entries()],
            (workspace.topic(), workspace.status().coldest, workspace.replay(folder / "chat.jsonl")),
            [(p.action, p.topic, (p.evidence.last_hit or "")[:10]) for p in workspace.review().proposals],
            ([p.topic for p in workspace.apply_review().applied], len(workspace.audit()), workspace.warnings),
        )

    ws.add("fact", "The van is blue.", tags="car")
    append(root, "memidx.toml", 'exclude = ["okapi.md"]\n')
    for _ in range(4):
        ws.recall(OLLAMA)
    ws.review()
    edit(root, "memory/REVIEW.md", "- [ ]", "- [X]")
    more = {
        "memory/a.md": "---\nprivate: true\n---\nwombat\n",
        "memory/okapi.md": "okapi\n",
        "memory/last_hit.txt": "# memidx 1: days\n2020-01-02 Backups\n",
        "export.json": json.dumps({"entries": [{"content": "貓叫麻糬"}]}, indent=1, ensure_ascii=False),
        "told.md": "# Told\n\n- 店在九點開門\n- Flour comes on Tuesdays\n",
        "chat.jsonl": '{"content": "高山烏龍什麼時候訂貨？"}\n{"role": "assistant", "content": "四月"}\n',
    }
    write(root, more)
    write(tmp_path / "other", {name: saved(data.decode()) for name, data in tree(root).items() if data})
    if saved is SAVED["UTF-16"]:  # The audit log is memidx's own, and it appends UTF-8 to it.
        write(tmp_path / "other", {"memory/audit.jsonl": read(root, "memory/audit.jsonl")})
    clean = results(root)
    assert clean[-1][0] and len(clean[1]) == 4 and results(tmp_path / "other") == clean


@pytest.mark.parametrize("date", MARCH_28)
def test_date_spellings(adopt, root, tmp_path, date):
    entry = f'- The zebra eats hay <!-- memidx happened="{date}" at="{date} 9:05" -->\n'
    ws = adopt({FULL: FIVE_TOPICS + entry, "memory/a.md": f"---\ndate: {date}\n---\nwombat\n"})
    assert (ws.search("wombat")[0].date, ws.warnings) == ("2026-03-28", [])
    assert (ws.list_entries()[0].happened[:10], ws.list_entries()[0].created) == (
        "2026-03-28",
        "2026-03-28T09:05:00.000Z",
    )
    write(tmp_path, {"a.json": json.dumps({"entries": [{"content": "Rye is sown", "created": date}]})})
    ws.import_entries(tmp_path / "a.json")
    assert ws.get("rye")[0].created == "2026-03-28T00:00:00.000Z"


@pytest.mark.parametrize(
    "text",
    [
        "03/08/2026",
        "March 2026",
        "28 March",
        "2026-02-31",
        "2026-28-03",
        "2026",
        "soon",
        "2026-03-28 9:00 CST",
        "28 March 2026 9:00 PT",
    ],
)
def test_what_is_no_one_date(text):
    assert clock.read_time(text) == ""


@pytest.mark.parametrize("text", ["2026-03-28 9:00 UTC+8", "27 March 2026 8 PM GMT-5", "1:00 on 28 March 2026"])
def test_a_zone_is_read_as_people_mean_it(text):
    assert clock.read_time(text) == "2026-03-28T01:00:00.000Z"


@pytest.mark.parametrize("text", ["28 March 2026, moved to 2026-04-02", "Ticket 20269999, closed 2026-03-28"])
def test_the_first_real_date_in_a_heading_counts(text):
    assert find_date(text) == "2026-03-28"


def test_an_unclear_date_is_named(adopt, root, tmp_path):
    entry = "- The zebra eats hay <!-- memidx expires=03/08/2027 -->\n"
    ws = adopt({FULL: f"# F\n\n{entry}", "memory/a.md": "---\ndate: 03/08/2026\n---\nwombat\n"})
    assert "cannot be read" in ws.search("zebra")[0].label and ws.search("wombat")[0].date is None
    assert [text.partition(" is no date")[0] for text in sorted(ws.warnings)] == [
        f"{FULL}:3: this entry's `expires`",
        "memory/a.md: its `date`",
    ]
    write(tmp_path, {"a.json": json.dumps({"entries": [{"content": "Rye is sown", "created": "03/08/2026"}]})})
    with pytest.raises(MemidxError, match="entry 1: its `created` is no date, or could be two"):
        ws.import_entries(tmp_path / "a.json")


@pytest.mark.parametrize(
    "name", ["Memidx.toml", "memory.md", "memory/Memory_Full.md", "Memory/a.md", "memory_topic.md"]
)
def test_a_file_name_in_another_case_is_named_before_anything_is_written(root, name):
    write(root, {name: "# A\n"})
    before = tree(root)
    with pytest.raises(MemidxError, match="in that letter case"):
        Workspace.init(root)
    assert tree(root) == before


def test_letter_case_inside_files(adopt, root, tmp_path):
    struck = "- ~~Team uses Jest~~ <!-- MEMIDX ID=3fa2 tags=a，b branch=Main -->\n"
    ws = adopt({FULL: FIVE_TOPICS + struck, "docs/a.md": "numbat\n", "memidx.toml": 'Include = ["Docs/*.md"]\n'})
    ws.fork("api", "ui", reason="Two agents")
    write(
        root, {"memory/a.md": "---\nbranch:API\n---\nwombat\n", "memory/b.md": "---\nimportedFrom: dana\n---\nokapi\n"}
    )
    assert [bool(Workspace(root, branch=name).search("wombat")) for name in ("api", "ui")] == [True, False]
    assert "dana" in ws.search("okapi")[0].label and ws.search("numbat") and not ws.search("jest")
    assert [(entry.tags, entry.origin) for entry in ws.list_entries(retired=True)] == [(["a", "b"], "self")]
    write(root, {"MEMORY_TOPIC.md": "CURRENT TOPIC: backups\n"})
    assert ws.topic().topic == "Backups"
    write(tmp_path, {"a.json": json.dumps({"Entries": [{"Content": "Rye is sown", "Status": "Superseded"}]})})
    assert ws.import_entries(tmp_path / "a.json").added == 1 and not ws.search("rye")
    write(config_file().parent, {"config.toml": 'Allow-Hosts = ["example.org"]\n'})
    assert allowed_hosts() == ["example.org"]


def test_a_windows_path_does_not_silently_exclude_nothing(ws, root):
    append(root, "memidx.toml", 'exclude = ["memory\\notes"]\n')
    with pytest.raises(MemidxError, match="forward slashes"):
        ws.search("restic")


@pytest.mark.parametrize(
    ("name", "text"), [("a.md", "- Owner: 陳怡君\n"), ("a.json", '{"entries": [{"content": "陳怡君"}]}')]
)
def test_a_legacy_encoding_is_not_imported(ws, tmp_path, name, text):
    write(tmp_path, {name: text.encode("big5")})
    with pytest.raises(MemidxError, match="Save it as UTF-8"):
        ws.import_entries(tmp_path / name, imported_from="dana")


def test_a_note_in_a_legacy_encoding_is_named_and_searched_without_its_secrets(adopt):
    ws = adopt({"memory/a.md": "# Router\n\n- wombat 密碼：hunter2\n".encode("big5")})
    assert "hunter2" not in ws.search("wombat")[0].text and not ws.search("hunter2")
    assert ws.warnings[0].startswith("memory/a.md: is not valid UTF-8")


@pytest.mark.parametrize("encoding", ["big5", "gbk"])
@pytest.mark.parametrize("line", ["private：true", "private: 是", "private = 是"])
def test_a_private_note_in_a_legacy_encoding_stays_private(adopt, line, encoding):
    assert not adopt({"memory/a.md": f"---\n{line}\n---\nwombat\n".encode(encoding)}).search("wombat")


@pytest.mark.parametrize("encoding", ["big5", "utf-16-le"])
def test_a_pattern_that_could_be_misread_is_refused(ws, root, encoding):
    with open(root / "memidx.toml", "ab") as settings:
        settings.write('exclude = ["中.md"]\n'.encode(encoding))
    with pytest.raises(MemidxError, match="could be misread"):
        ws.search("restic")


@pytest.mark.skipif(sys.platform == "win32", reason="An open file cannot be replaced.")
def test_a_late_write_in_a_legacy_encoding_keeps_its_bytes(ws, root):
    late = "- 後來加的\n".encode("big5")
    with open(root / FULL, "ab") as replaced:
        ws.add("fact", "The van is blue.")
        replaced.write(late)
    ws.sync()
    ws.sync()
    assert (root / FULL).read_bytes().count(late) == 1


@pytest.mark.parametrize(
    "box", ["- [X]", "- 【x】", "- ［x］", "- \\[x\\]", "1. [x]", "- []x", "- [ ] x", "- x", "* [√]"]
)
def test_ways_to_tick_a_box(ws, root, box):
    for _ in range(4):
        ws.recall(OLLAMA)
    first = ws.review().proposals[0]
    write(root, {"memory/REVIEW.md": read(root, "memory/REVIEW.md").replace("- [ ]", box, 1)})
    assert ws.apply_review().applied == [first]


@pytest.mark.parametrize("escape", ["\\U00110000", "\\UFFFFFFFF"])
def test_an_impossible_escape_in_front_matter(adopt, escape):
    ws = adopt({"memory/a.md": f'---\nname: "{escape}"\n---\nwombat\n'})
    assert ws.search("wombat") and "not valid YAML" in ws.warnings[0]


def test_an_endless_number_in_the_settings(ws, root):
    append(root, "memidx.toml", f"budget = {'9' * 5000}\n")
    with pytest.raises(MemidxError, match="not valid TOML"):
        ws.search("restic")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line", ["private: true", "private：true", "private: 是"])
@pytest.mark.parametrize("appended", [b"- even\n", b"- later\n"])
def test_a_private_note_in_utf16_stays_private_after_a_shell_appends_to_it(adopt, line, encoding, appended):
    note = f"\ufeff---\r\n{line}\r\n---\r\nwombat\r\n".encode(encoding) + appended
    assert not adopt({"memory/a.md": note}).search("wombat")


CHINESE_NOTE = "# 网络\n\n- wombat 路由器密码：swordfish9\n- 仓库的钥匙放在柜台，下班前要记得归还。\n"


@pytest.mark.parametrize(
    "note",
    [
        "# 笔记\n\n- 水泵每周检查一次，然后记录。\n- 仓库的钥匙放在柜台\n".encode("gbk") * 5 + CHINESE_NOTE.encode(),
        CHINESE_NOTE.encode() + "好".encode()[:-1],
        "- wombat 密碼 swordfish9\n".encode("big5"),
        "| wombat | 密碼 |\n|---|---|\n| nas | swordfish9 |\n".encode("big5"),
    ],
    ids=["UTF-8 after GBK", "cut short", "little Big5", "a table"],
)
def test_a_wrong_guess_at_the_encoding_shows_no_password(adopt, note):
    ws = adopt({"memory/a.md": b"wombat\n\n" + note})
    assert ws.search("wombat") and not ws.search("swordfish9")


def test_a_version_in_a_legacy_encoding_is_restored_whole_or_not_at_all(ws, root):
    legacy = "".join(f"- Le café {number} est loué pour la fête du quartier.\n" for number in range(9)).encode("cp1252")
    write(root, {FULL: legacy})
    ws.sync()
    ws.restore(dismiss=True)
    write(root, {FULL: "- New.\n"})
    with pytest.raises(MemidxError, match="cannot be merged") as refusal:
        ws.restore()
    (root / FULL).rename(root / "memory/today.md")
    ws.restore(int(str(refusal.value).split("memidx restore ")[1].split("`")[0]))
    assert (root / FULL).read_bytes() == legacy


def test_forget_cuts_its_text_out_of_a_saved_copy_in_two_encodings(ws, root, private_home):
    entry = ws.add("fact", "保險箱放在二樓的書房裡面")
    clean, legacy = (root / FULL).read_bytes(), "- 水泵每周检查一次，然后记录。\n".encode("gbk") * 30
    for data in (clean + legacy, clean):
        write(root, {FULL: data})
        ws.sync()
    ws.forget(entry.id)
    kept = everything_under(private_home)
    assert "書房".encode() not in kept and legacy in kept
