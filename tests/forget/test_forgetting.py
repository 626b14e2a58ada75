import pytest
from helpers import FULL, append, commit, everything_under, read, write
from helpers.entries import KEY, first_hit_id, notice
from helpers.evidence import stale_types
from helpers.notes import KILN
from helpers.turns import recalled

from indexer.notes.model import short_hash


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
    ws.forget(first_hit_id(ws, "weather service"))
    assert KEY.encode() not in everything_under(private_home) + everything_under(root)


def test_forget_takes_only_whole_statements_out_of_snapshots(ws, root, private_home):
    longer = "- Use Docker only for billing\n"
    append(
        root,
        FULL,
        f"\n## Long\n\n{longer}\n## Short\n\n- Use Docker\n\n## Bob\n\n- Bob sees a psychiatrist ~~weekly~~ now\n",
    )
    ws.sync()
    ws.forget(ws.show("Short")[0].id), ws.forget(first_hit_id(ws, "psychiatrist"))
    assert b"psychiatrist" not in everything_under(private_home)
    write(root, {FULL: ""})
    ws.restore()
    assert longer in read(root, FULL)


@pytest.mark.parametrize("ignored", [False, True])
@pytest.mark.parametrize("name", ["Kiln", "memory/kiln.md:3"])
def test_forget_leaves_no_hash_of_the_text_in_a_mute(ws, root, private_home, name, ignored):
    commit(root)
    if ignored:
        append(root, ".gitignore", "/memory/k*\n")
    write(root, {"memory/kiln.md": KILN + "\n## Glaze\n\nCeladon needs a reducing flame.\n"})
    text_hash = short_hash(KILN.split("\n")[2].lower())[:8].encode()

    def stored():
        return read(root, "memidx.toml").encode() + everything_under(private_home / ".local")

    ws.mute(name)
    ws.mute(name, remove=True)
    ws.mute(name)
    assert text_hash in stored()
    ws.forget(ws.search("stoneware")[0].id)
    assert text_hash not in stored()
    assert ("Celadon" in recalled(ws, "what flame does celadon need?")) == (name != "Kiln")


def test_forgetting_evidence_purges_the_tiers_and_stales_what_cited_it(ws, private_home):
    answer = ws.cache.put("lookup", {"q": 1}, {"name": "Quillfeather"})
    ws.verify(ws.stage("summary", "Found the doctor", cites=[answer.id]).id)
    ws.cache.get("lookup", {"q": 1}, session="other")
    ws.forget(answer.id)
    assert ws.cache.get("lookup", {"q": 1}).tier == "miss" and stale_types(ws) == ["summary"]
    assert b"Quillfeather" not in everything_under(private_home)
