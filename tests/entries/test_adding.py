"""Typed memories, through the API and the command line."""

import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import (
    FULL,
    PROJECT,
    append,
    commit,
    edit,
    eventually,
    everything_under,
    git,
    hook,
    memidx,
    payload,
    read,
    tree,
    write,
)
from hypothesis import given
from hypothesis import strategies as st

from indexer import MemidxError, Workspace
from indexer.entries.gate import clean
from indexer.learn import extracting
from indexer.notes.parse import parse_note
from indexer.notes.record import Record, find_records
from indexer.places import own_name

KEY = "sk-" + "Ab3" * 8


def contents(entries):
    return [entry.content for entry in entries]


def hit(ws, words):
    return ws.search(words)[0].id


def notice(ws, message, attempt=""):
    with ws._core.call() as layout:
        extracting.notice(ws._core, layout, message, attempt)


def offered(ws, action):
    return [proposal for proposal in ws.review().proposals if proposal.action == action]


def test_an_entry_is_a_bullet_that_is_indexed_and_recalled_with_its_confidence(ws, root):
    added = ws.add("preference", "Prefers oolong from Alishan", "inferred", "drinks.tea", context="at work")
    assert f"- Prefers oolong from Alishan <!-- memidx id={added.id} type=preference tags=drinks.tea" in read(
        root, FULL
    )
    assert "oolong" in read(root) and ws.sync(check=True).in_sync
    recalled = ws.recall("which oolong from Alishan?")
    assert (
        f"(preference, uncertain, context: at work; id {added.id[:8]})\n> - Prefers oolong from Alishan\n"
        in recalled.text
    )
    assert ws.list_entries()[0].access_count == 1


def test_an_entry_is_filed_where_it_is_asked_or_fits(ws, root):
    assert ws.add("fact", "Restic prunes old snapshots on Sundays").topic == "Backups"
    assert ws.add("fact", "Seeds come from the co-op", topic="greenhouse").topic == "Greenhouse"
    assert ws.add("fact", "高山烏龍的運費由茶園負擔").topic == "茶葉進貨"
    assert ws.add("preference", "Prefers window seats").topic == "Preferences"
    assert ws.add("fact", "Alpha", topic="A *new* <!-- one").topic == ws.add("fact", "Beta", topic="a new one").topic


def test_reading_never_dirties_git(ws, root):
    name = ws.add("fact", "The van is parked behind the bakery").id
    commit(root)
    ws.get("van"), ws.touch(name[:4]), ws.success(name), ws.recall("where is the van parked?"), ws.export()
    assert git(root, "status", "--porcelain") == "" and ws.list_entries()[0].access_count == 4


def test_get_ranks_by_the_five_weights(ws, days_pass):
    ws.add("fact", "Team uses PostgreSQL database", tags="code.database,tools")
    ws.add("fact", "Scripts are short", "inferred", "code.python")
    assert [(e.content, e.score) for e in ws.get("postgresql")] == [("Team uses PostgreSQL database", 0.65)]
    assert [e.score for e in ws.get("code")] == [0.6, 0.41]
    assert contents(ws.list_entries(tag="code.python")) == ["Scripts are short"] and not ws.list_entries(tag="cod")
    assert ws.get("submarine") == [] and ws.get("code", classes=["preference"]) == []


def test_everything_works_in_chinese(ws):
    old = ws.add("preference", "使用者偏好簡潔的回答", tags="風格，語氣")
    assert ws.get("简洁")[0].id == ws.get("风格")[0].id == ws.similar("喜欢简洁的回答")[0].id == old.id
    assert ws.add("preference", "使用者偏好简洁的回答。").duplicate
    assert ws.conflicts("用户偏好详细的回答")[0].id == old.id and not ws.get("回家")


def test_confidence_rises_with_confirmation_or_success_and_falls_with_disuse(ws, root, days_pass):
    first, second = (ws.add("fact", text, "inferred") for text in ("Project uses Svelte", "The cat is called Miso"))
    assert first.confidence == "uncertain" and ws.add("fact", "project uses svelte.").confidence == "sure"
    assert [ws.success(second.id).confidence for _ in range(3)] == ["uncertain", "uncertain", "sure"]
    before = tree(root)
    days_pass(70)
    assert [entry.confidence for entry in ws.list_entries()] == ["likely", "sure"]
    ws.get("svelte")
    assert ws.list_entries()[0].confidence == "likely" and tree(root) == before
    assert ws.update(first.id, "confidence", "sure").confidence == "sure"


def test_a_corrected_entry_is_struck_out_and_never_comes_back(ws, root):
    old = ws.add("preference", "Prefers Jest for tests", tags="code.testing")
    new = ws.correct(old.id[:5], "Prefers Vitest for tests", "Switched in May")
    assert f"- ~~Prefers Jest for tests~~ <!-- memidx id={old.id}" in read(root, FULL)
    assert f'superseded_by={new.id} reason="Switched in May"' in read(root, FULL)
    assert (new.type, new.tags, new.conflicts) == ("preference", ["code.testing"], [])
    assert contents(ws.list_entries("preference")) == contents(ws.list_entries("correction")) == [new.content]
    assert "Jest" not in repr([ws.search("Jest tests"), ws.get("Jest"), ws.recall("Jest for tests?").text, read(root)])
    for attempt in (lambda: ws.supersede(new.id, old.id), lambda: ws.supersede(new.id, new.id)):
        with pytest.raises(MemidxError, match="cycle"):
            attempt()
    with pytest.raises(MemidxError, match="not found"):
        ws.supersede("ffffffff", new.id)
    ws.undo()
    assert contents(ws.list_entries()) == [old.content] and ws.sync(check=True).in_sync


@pytest.mark.parametrize(
    "before, after",
    [
        (
            "- Keep it dry\n- The kiln fires at 900 degrees\n  - Ask first\n",
            "- Keep it dry\n- ~~The kiln fires at 900 degrees~~ X\n  - Ask first\n",
        ),
        ("- The kiln fires at 900 degrees. Keep it dry.\n", "- ~~The kiln fires at 900 degrees.~~ X\n- Keep it dry.\n"),
        (
            "Keep it dry. The kiln fires\nat 900 degrees. Ask first.\n",
            "Keep it dry. Ask first.\n\n- ~~The kiln fires at 900 degrees.~~ X\n",
        ),
        (
            "The kiln fires at 900 degrees.\n\nKeep it dry.\n",
            "- ~~The kiln fires at 900 degrees.~~ X\n\nKeep it dry.\n",
        ),
        (
            "| A | B |\n|---|---|\n| The kiln | fires at 900 degrees |\n| Clay | red |\n",
            "| A | B |\n|---|---|\n| Clay | red |\n\n- ~~The kiln: fires at 900 degrees~~ X\n",
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_correcting_hand_written_text_strikes_out_that_statement_alone(ws, root, before, after, newline):
    write(root, {"memory/pottery.md": f"# Pottery\n\n{before}\n## Glaze\n".replace("\n", newline)})
    new = ws.correct(hit(ws, "kiln"), "The kiln fires at 1200 degrees")
    text = read(root, "memory/pottery.md")
    assert text.replace(
        text[text.index("<!--") : text.index("-->") + 3], "X"
    ) == f"# Pottery\n\n{after}\n## Glaze\n".replace("\n", newline)
    assert [found.id for found in ws.search("kiln degrees")] == [new.id] and ws.search("dry clay")


def test_a_hit_that_says_several_things_is_not_guessed_at(ws, root):
    block, before = hit(ws, "restic"), tree(root)
    with pytest.raises(MemidxError, match=rf"{block}\.2  Snapshots are kept"):
        ws.forget(block)
    assert tree(root) == before
    assert [entry.id for entry in ws.conflicts("Snapshots are kept for 30 days")] == [f"{block}.2"]
    ws.forget(f"{block}.2")
    assert "90 days" not in read(root, FULL) and "at 02:30." in read(root, FULL)


def test_adding_what_a_bullet_says_makes_that_bullet_the_entry(ws, root):
    append(root, FULL, "\n## Van\n\n* The van takes diesel\n")
    added = ws.add("fact", "the van takes diesel")
    assert (
        added.duplicate
        and read(root, FULL).count("diesel") == 1
        and f"* The van takes diesel <!-- memidx id={added.id}" in read(root, FULL)
    )


def test_forget_purges_every_copy_and_keeps_undo_working(ws, root, private_home):
    ws.recall("my cardiologist is Doctor Quillfeather")
    notice(ws, "My favourite cardiologist is Doctor Quillfeather")
    name = ws.add("fact", "User's cardiologist is Doctor Zanzibarre", tags="quackery", topic="Health").id
    ws.update(name, "content", "User's cardiologist is Doctor Quillfeather")
    ws.set_topic("Health")
    ws.recall("who is my cardiologist?"), ws.review()
    kept = ws.add("fact", "The van takes diesel")
    assert b"Quillfeather" in everything_under(private_home)
    assert ws.forget(name).id == name
    left = (everything_under(private_home) + everything_under(root)).lower()
    assert [word for word in (b"quillfeath", b"zanzibar", b"quackery") if word in left] == []
    assert f"- <!-- memidx id={name} forgotten=" in read(root, FULL) and ws.status().problems == []
    ws.undo(ws.undo_history()[0].id)
    assert kept.content not in read(root, FULL) and "Quillfeather" not in read(root, FULL)


def test_forget_reaches_a_secret_that_was_typed_by_hand(ws, root, private_home):
    append(root, FULL, f"\n## Keys\n\n- The weather service key is {KEY}\n")
    ws.sync()
    ws.forget(hit(ws, "weather service"))
    assert KEY.encode() not in everything_under(private_home) + everything_under(root)


@pytest.mark.parametrize(
    "secret",
    [
        KEY,
        "password: hunter22x",
        "my password is swordfish",
        "卡號 ４１１１１１１１１１１１１１１１",
        "2221.0000.0000.0009",
        "SSN is 123 45 6789",
        "log in with admin / Hunter2xyz9",
        "4111 1111 1111 1111",
        "身分證 A123456789",
        "密码是 abc12345",
    ],
)
def test_the_gate_refuses_secrets_on_every_path_without_echo(ws, root, tmp_path, secret):
    name = ws.add("fact", "The van takes diesel").id
    write(tmp_path, {"in.json": json.dumps({"entries": [{"content": "Fine"}, {"content": f"Note {secret}"}]})})
    before = tree(root)
    for attempt in (
        lambda: ws.add("fact", f"Note {secret}"),
        lambda: ws.add("fact", "Note", context=secret),
        lambda: ws.add("fact", "Note", tags=[secret]),
        lambda: ws.add("fact", "Note", topic=secret),
        lambda: ws.update(name, "content", f"Note {secret}"),
        lambda: ws.correct(name, f"Note {secret}"),
        lambda: ws.correct(name, "The van takes petrol", secret),
        lambda: ws.import_entries(tmp_path / "in.json"),
    ):
        with pytest.raises(MemidxError, match=r"secret|password") as refusal:
            attempt()
        assert secret[-6:] not in str(refusal.value) and tree(root) == before
    assert ws.import_entries(tmp_path / "in.json", skip_refused=True).added == 1


MARKUP = [
    "<!--",
    "-->",
    "~~",
    "~",
    "\n",
    "<br>",
    "&#60;",
    "```",
    "[",
    " ",
    "## A",
    "- ",
    '"',
    "\\",
    "<!-- memidx id=a -->",
    "x=",
    "茶",
    ",",
    "'",
]
texts = st.lists(st.sampled_from(MARKUP) | st.text(max_size=3), max_size=8).map(lambda pieces: clean("".join(pieces)))


@given(texts, texts, st.booleans())
def test_any_text_reads_back_from_its_line(content, context, struck):
    record = Record(f"{content}a{content}", {"id": "abc"}, struck).changed(context=context, type="fact")
    assert [found.record for found in find_records([record.line()], ())] == [record]
    note = parse_note(FULL, f"# M\n\n## A\n\n{record.line()}\n\n## B\n\nText\n\n```\nx\n```\n", 1200)
    assert [(block.topic, block.id == "abc") for block in note.blocks[1:]] == [("A", True), ("B", False)]


def test_an_entry_that_is_edited_wrapped_or_moved_by_hand_keeps_its_id(ws, root):
    name = ws.add("fact", "The van takes diesel", topic="Van").id
    line = read(root, FULL).splitlines()[-1]
    edit(root, FULL, line, "")
    moved = line.replace("takes diesel", "takes\n  petrol").replace("type=fact", "Type = Fact")
    write(root, {"memory/van.md": f"# Van\n\n{moved}\n"})
    assert [(entry.id, entry.content, entry.path) for entry in ws.get("petrol")] == [
        (name, "The van takes petrol", "memory/van.md")
    ]
    ws.update(name, "tags", "car")
    assert read(root, "memory/van.md").count("\n") == 3
    assert ws.update(name, "topic", "Backups").path == FULL and "petrol" not in read(root, "memory/van.md")


def test_a_merge_keeps_the_strongest_version_and_the_review_settles_the_rest(ws, root, tmp_path, private_home):
    gone, old, edited = (
        ws.add("fact", text, topic="Van").id for text in ("Code is zebra", "It is blue", "It seats two")
    )
    commit(root)
    git(root, "clone", "-q", ".", str(tmp_path / "clone"))
    other = Workspace.init(tmp_path / "clone")
    ws.forget(gone), ws.correct(old, "It is green"), ws.update(edited, "content", "It seats three")
    for name in (gone, old, edited):
        other.update(name, "tags", "van")
    commit(root), commit(other.path)
    git(root, "pull", "-q", "--no-rebase", str(other.path), check=False)
    ws.sync()
    assert read(root, FULL).count(f"id={gone}") == 2 and f"memidx forget {gone}" in ws.warnings[0]
    assert (
        contents(ws.list_entries()) == ["It seats three", "It is green"]
        and not ws.search("zebra blue")
        and "zebra" not in read(root)
    )
    assert len(ws.apply_review([proposal.id for proposal in offered(ws, "reconcile")]).applied) == 3
    assert b"zebra" not in everything_under(private_home / ".cache/memidx" / own_name(str(root)))
    assert "zebra" not in read(root, FULL) and "~~It seats two~~" in read(root, FULL) and not offered(ws, "reconcile")


def test_two_processes_adding_fifty_each_leave_a_hundred(ws, root):
    code = "import sys, indexer\nws = indexer.Workspace(sys.argv[1])\n"
    code += "for n in range(50): ws.add('fact', f'Crate {sys.argv[2]}{n} is full')"
    writers = [subprocess.Popen([sys.executable, "-c", code, root, who]) for who in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(ws.list_entries()) == read(root, FULL).count("is full") == 100


def test_export_then_import_is_lossless_and_twice_equals_once(ws, root, tmp_path, days_pass):
    first = ws.add(
        "ingested", "Line one\n~~two~~ <!-- three -->", "ingested", "a.b,茶", "https://example.org/?a=1", 'a "b"'
    )
    ws.correct(ws.add("preference", "Prefers tabs", "inferred").id, "Prefers spaces", "Asked")
    ws.forget(ws.add("fact", "Gone").id), ws.success(first.id)
    edit(root, FULL, "type=ingested", "type=ingested later=field")
    write(tmp_path, {"out.json": json.dumps(ws.export())})
    other = Workspace.init(tmp_path / "other")
    assert other.import_entries(tmp_path / "out.json").added == 4 and other.export() == ws.export()
    before = tree(other.path)
    assert other.import_entries(tmp_path / "out.json").known == 4 and tree(other.path) == before


def brain_entry(name, content, **more):
    return {
        "id": name,
        "type": "fact",
        "content": content,
        "source": "user",
        "tags": "a,a,b",
        "created": "2026-01-02T03:04:05Z",
        "access_count": 2,
        "confidence": "sure",
        "superseded_by": None,
        "correction_meta": None,
        **more,
    }


def test_importing_agent_brain(ws, root, tmp_path):
    meta = json.dumps({"wrong_entry_id": "u1", "wrong_claim": "Uses Jest", "reason": "Dropped"})
    rows = [
        brain_entry("u1", "Uses Jest", superseded_by="u2"),
        brain_entry("u2", "Uses Vitest", type="correction", correction_meta=meta),
        brain_entry("u3", "uses vitest"),
        brain_entry("u4", "喜欢喝茶", type="Odd type", confidence="very", tags=None),
        brain_entry("u5", "Loop a", superseded_by="u6"),
        brain_entry("u6", "Loop b", superseded_by="u5"),
        brain_entry("u7", "Dangling", superseded_by="nowhere"),
    ]
    database = sqlite3.connect(tmp_path / "memory.db")  # Left open, so that its rows are still in the log.
    database.executescript(f"PRAGMA journal_mode=WAL; CREATE TABLE entries ({', '.join(rows[0])})")
    database.executemany(
        f"INSERT INTO entries VALUES ({', '.join('?' * len(rows[0]))})", [list(row.values()) for row in rows]
    )
    database.commit()
    assert ws.import_entries(tmp_path).added == 6 and len(ws.warnings) == 2
    database.close()
    assert [(e.content, e.type, e.tags, e.access_count) for e in ws.list_entries()] == [
        ("Uses Vitest", "correction", ["a", "b"], 2),
        ("喜欢喝茶", "odd type", [], 2),
    ]
    assert ws.list_entries(retired=True)[0].reason == "Dropped"
    whole, before = json.dumps({"version": 4, "entries": rows}), tree(root)
    write(tmp_path, {"memory.json": whole.encode("utf-16"), "cut.json": whole[:200]})
    assert ws.import_entries(tmp_path / "memory.json").known == 7
    with pytest.raises(MemidxError, match="nor whole JSON"):
        ws.import_entries(tmp_path / "cut.json")
    assert tree(root) == before


def test_conflicts_and_patterns_are_reported_and_wait_in_the_review(ws, root):
    old = ws.add("fact", "Team uses Jest for tests")
    new = ws.add("fact", "Team uses Vitest")
    assert [entry.id for entry in new.conflicts] == [old.id] and not ws.add("fact", "Team uses PostgreSQL").conflicts
    steps = [
        ws.add("procedure", f"Run the {tool} before committing", tags="git")
        for tool in ("linter", "tests", "formatter")
    ]
    assert [step.pattern for step in steps] == [None, None, "Recurring procedure: Run, before, committing"]
    ws.review()
    assert "## Things to remember" in read(root, "memory/REVIEW.md")
    write(root, {"memory/REVIEW.md": read(root, "memory/REVIEW.md").replace("- [ ]", "- [x]")})
    assert [proposal.action for proposal in ws.apply_review().applied] == ["conflict", "pattern"]
    assert old.id not in [entry.id for entry in ws.list_entries()] and ws.list_entries("pattern")[0].tags == ["git"]
    assert ws.review().proposals == []


def test_only_requests_and_clear_corrections_are_stored_unasked(ws, root):
    ws.add("fact", "Team uses Jest for tests")
    for message in (
        "Remember that the van takes diesel",
        "No, we use Vitest, not Jest",
        "I live in Lisbon",
        "I hate ORMs",
    ):
        notice(ws, message)
    for attempt, part in (("1", "header"), ("1", "header"), ("2", "footer")):
        notice(ws, f"Style the {part} with Tailwind", attempt)
    assert contents(ws.list_entries()) == ["The van takes diesel", "Team uses Vitest, not Jest"]
    assert len(offered(ws, "remember")) == 2
    notice(ws, "Do the menu in Tailwind", "3")
    tailwind, orms, lisbon = offered(ws, "remember")
    assert "inferred" in tailwind.why and "Prefers Tailwind" in tailwind.why
    commit(root)
    ws.apply_review([lisbon.id], dismiss=[orms.id], commit=True)
    assert ws.list_entries()[-1].content == "User lives in Lisbon" and offered(ws, "remember") == [tailwind]
    assert "ORM" not in git(root, "log", "-p")


@pytest.mark.parametrize("mode, stored", [("all", 2), ("off", 0)])
def test_one_setting_stores_everything_or_nothing(ws, root, mode, stored):
    append(root, "memidx.toml", f'remember = "{mode}"\n')
    notice(ws, "I live in Lisbon. Remember that the van takes diesel.")
    assert len(ws.list_entries()) == stored and not offered(ws, "remember")


@pytest.mark.parametrize("watched", [False, True])
def test_a_hook_leaves_its_message_to_be_read_later(ws, root, watched, monkeypatch):
    monkeypatch.setenv("MEMIDX_AUTOSTART", str(int(watched)))
    try:
        for number, fact in enumerate(("the van takes diesel", "the shed key hangs by the door"), 1):
            assert "remember" not in hook(
                "codex", stdin=payload("codex", "UserPromptSubmit", root, prompt=f"Remember that {fact}")
            )
            assert eventually(lambda number=number: len(ws.list_entries()) == number)
    finally:
        memidx(root, "watch", "--stop")


def test_instructions_for_memory_sh_work_through_the_wrapper(ws, root):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*arguments, code=0):
        done = subprocess.run(
            [PROJECT / "templates/memory.sh", *arguments],
            cwd=root,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr
        return done.stdout

    _, name, kind = run("add", "preference", "Prefers concise answers", "user", "style", "", "casual chats").split()
    assert kind == "(preference)"
    assert (
        run("get", "concise", "-p", "fast") == f"[sure] (preference/preference) Prefers concise answers\n"
        f"  id: {name}  tags: style  score: 0.65  context: casual chats\n\n"
    )
    assert run("list", "preference").endswith("accessed: 1x  context: casual chats\n\n--- 1 preference entries ---\n")
    assert run("update", name, "confidence", "likely") == f"Updated {name}: confidence = likely\n"
    assert (
        run("touch", name) + run("success", name, "Used it")
        == f"Touched: {name}\nSuccess recorded: {name} (total: 1)\n"
    )
    assert run("conflicts", "Prefers detailed answers").startswith(
        "POTENTIAL_CONFLICTS\n  [likely] Prefers concise answers\n    id: "
    )
    assert run("similar", "concise answers", "0.10").startswith("SIMILAR_ENTRIES (1 found)\n")
    assert run("correct", name, "Prefers long answers", "Misheard").endswith(
        "  Right: Prefers long answers\n  Reason: Misheard\n"
    )
    assert run("conflicts", "Likes tea") + run("get", "tea") == "NO_CONFLICTS\nNo matching entries found.\n"
    assert len(json.loads(run("export"))["entries"]) == 2 and run("touch", "ffff", code=1) == ""
    assert "git history still has it" in run("forget", name)


def test_forget_takes_only_whole_statements_out_of_snapshots(ws, root, private_home):
    longer = "- Use Docker only for billing\n"
    append(
        root,
        FULL,
        f"\n## Long\n\n{longer}\n## Short\n\n- Use Docker\n\n## Bob\n\n- Bob sees a psychiatrist ~~weekly~~ now\n",
    )
    ws.sync()
    ws.forget(ws.show("Short")[0].id), ws.forget(hit(ws, "psychiatrist"))
    assert b"psychiatrist" not in everything_under(private_home)
    write(root, {FULL: ""})
    ws.restore()
    assert longer in read(root, FULL)


@pytest.mark.parametrize(
    "old, new",
    [
        (" -->\n", " --> see `move.md`\n"),
        (" type=", "\n  type="),
        ("<!-- ", "<!--\n  "),
        (" ", "\xa0"),
        ("~~ <", "~~ (old) <"),
    ],
)
def test_a_struck_entry_stays_struck_through_hand_edits(ws, root, old, new):
    name = ws.add("fact", "Office is in Berlin").id
    ws.correct(name, "Office is in Paris")
    line = next(line for line in read(root, FULL).splitlines(keepends=True) if "Berlin" in line)
    edit(root, FULL, line, line.replace(old, new))
    assert not ws.search("Berlin") and ws.list_entries(retired=True)[0].id == name
    write(root, {FULL: read(root, FULL).replace("~~", "")})
    assert hit(ws, "Berlin") == name


def test_a_copied_line_is_an_entry_too_and_the_review_gives_it_an_id(ws, root):
    ws.add("fact", "The van takes diesel")
    append(root, FULL, read(root, FULL).splitlines()[-1].replace("van takes diesel", "shed is locked") + "\n")
    assert len(ws.list_entries()) == 2
    ws.apply_review([offered(ws, "reconcile")[0].id])
    assert len({entry.id for entry in ws.list_entries()}) == 2


def test_what_is_a_duplicate(ws):
    for first, second in (
        ("Use a != b", "Use a = b"),
        ("Delete *.log", "Delete .log"),
        ("Run branch -d", "Run branch -D"),
    ):
        assert ws.add("fact", first).id != ws.add("fact", second).id
    for first, second in (("I live in Berlin", "User lives in Berlin."), ("我喜欢猫", "使用者喜歡貓")):
        assert ws.add("fact", first).id == ws.add("fact", second).id


def test_a_silent_correction_leaves_text_that_says_more(ws, root):
    append(root, FULL, "\n## Tests\n\n- Team uses Jest for tests; ask Priya before touching the snapshots\n")
    notice(ws, "No, we use Vitest for tests, not Jest.")
    assert "~~" not in read(root, FULL) and len(offered(ws, "conflict")) == 1


@pytest.mark.parametrize(
    "stored, asked",
    [
        ("我们的数据库用 MySQL", "我们用什么数据库？"),
        ("我的生日是八月十二號", "我的生日是什麼時候？"),
        ("Team uses Jest for tests", "add tests for the login form"),
    ],
)
def test_a_short_entry_answers_a_plain_question(ws, stored, asked):
    ws.add("fact", stored), ws.add("fact", "User's manager is Dana", topic="People")
    assert stored in ws.recall(asked).text and not ws.recall("what does the user table look like?", "other").text


def test_a_line_of_the_index_file_is_corrected_where_every_prompt_sees_it(ws, root):
    first = ws.correct(hit(ws, "shop opens"), "The shop opens at ten.")
    second = ws.correct(first.id, "The shop opens at eleven.")
    lines = [line.partition(" <!--")[0] for line in read(root).split("\n")[2:5]]
    assert lines == ["- ~~The shop opens at nine.~~", "- ~~The shop opens at ten.~~", "- The shop opens at eleven."]
    assert second.path == "MEMORY.md" and "opens" not in read(root, FULL) and ws.check_timeline() == []


def test_words_without_quotes_and_rules_for_every_prompt_are_remarked_on(ws, root):
    assert "Stored only 'Ollama'" in memidx(root, "add", "fact", "Ollama", "listens", "on", "port").stderr
    assert "belongs in MEMORY.md" in memidx(root, "add", "preference", "Always answer in Chinese").stderr
    assert memidx(root, "add", "fact", "我住在上海", "--source", "colleague", "--tag", "home").stderr == ""
    name = ws.list_entries(tag="home")[0].id
    assert "Reason: Moved" in memidx(root, "correct", name, "我住在北京", "--reason", "Moved").stdout
