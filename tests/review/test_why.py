"""`why` tells what turns added and used, and nothing of a note that has since been withdrawn."""

import json

import pytest
from helpers import BACKUPS, FULL, OLLAMA, append, edit, everything_under, hook, memidx, memidx_json, payload, write

from indexer import MemidxError, clock
from indexer.config.folders import state_folder

CLINIC = "# Physiotherapy\n\nThe shoulder exercises are done with Doctor Okafor on Thursdays.\n"


def log(root, *events):
    folder = state_folder(root) / "turns"
    folder.mkdir(exist_ok=True)
    shared = {"version": 1, "ts": clock.stamp(), "session": "abcdef012345", "turn_id": 1}
    append(folder, f"{clock.stamp()[:10]}.jsonl", "".join(json.dumps({**shared, **one}) + "\n" for one in events))


def item(hit, form="passage", words=(), tokens=40):
    place = {name: getattr(hit, name) for name in ("id", "topic", "path", "start_line", "end_line")}
    return {**place, "form": form, "chance": 0.82, "reason": "matches the message", "words": words, "tokens": tokens}


def message(text, *added, silence=None):
    return {
        "event": "message",
        "host": "codex",
        "text": text,
        "hits": [],
        "key": None,
        "silence": silence,
        "added": added,
        "injected": [[one["id"], one["topic"]] for one in added if one["form"] == "passage"],
        "tokens": sum(one["tokens"] for one in added),
    }


def all_that_why_says(root):
    return "".join(memidx(root, "why", *flags).stdout for flags in ([], ["--session"], ["--json", "--session"]))


def test_an_empty_log_and_one_that_is_off(ws, root):
    assert "is empty" in memidx(root, "why").stdout
    ws.recall(BACKUPS)
    append(root, "memidx.toml", "turn_log = false\n")
    assert "is off" in memidx(root, "why").stdout and memidx_json(root, "why")["turns"] == []


def test_why_shows_what_a_turn_added_and_what_its_reply_used(ws, root):
    ws.recall(OLLAMA, "earlier")
    recall = ws.recall(BACKUPS)
    assert ws.why().turns[0].drew_on is None and ws.why().unused == {}
    ws.observe("Restic copies the database to the NAS at 02:30.")
    (turn,) = ws.why().turns
    assert (turn.message, turn.tokens, turn.drew_on) == (BACKUPS, recall.tokens, ["Backups"])
    assert [(one.id, one.path, one.used) for one in turn.added] == [(recall.blocks[0].id, FULL, True)]
    assert "memidx mute" not in memidx(root, "why").stdout


def test_the_mute_command_that_why_suggests_works(ws, root):
    ws.recall("高山烏龍什麼時候訂貨？")
    ws.observe("我得先查一下行事曆才能回答。")
    memidx(root, "mute", memidx(root, "why").stdout.partition("memidx mute ")[2].strip())
    assert ws.mute()[0].topic == "茶葉進貨" and "now muted" in memidx(root, "why").stdout


def test_a_session_is_found_by_its_name_its_hosts_id_or_its_key(ws, root):
    ws.recall(OLLAMA, "a")
    ws.recall(BACKUPS, "a")
    prompt = payload("claude-code", "UserPromptSubmit", root, prompt=BACKUPS)
    hook("claude-code", stdin=prompt)
    ws.recall(OLLAMA, "b")
    assert [turn.message for turn in ws.why("a").turns] == [OLLAMA, BACKUPS]
    assert [turn.message for turn in ws.why(prompt["session_id"]).turns] == [BACKUPS]
    assert ws.why(ws.why("a").session[:6]) == ws.why("a") and ws.why(whole_session=True) == ws.why("b")
    with pytest.raises(MemidxError, match="No session of that name"):
        ws.why("c")


def test_passages_pointers_and_reads(ws, root):
    backups, ollama, tea = (ws.search(word)[0] for word in ("restic", "ollama", "烏龍"))
    added = item(backups, words=["restic", "copy"]), item(ollama, "pointer", tokens=15), item(tea, "held", tokens=0)
    read = {"event": "read", "hits": [ollama.topic], "path": str(root / FULL), "first_line": 3, "last_line": 6}
    log(root, message("when does\nrestic\x1b[2J copy?", *added), read, {"event": "reply", "hits": []})
    assert memidx(root, "why").stdout.split("\n") == [
        "Last turn, just now in codex: “when does restic copy?”",
        f"  Added        Backups  {FULL}:13-13 [{backups.id[:8]}]",
        "               matches the message: restic, copy; 82% likely; 40 tokens",
        f"  Pointed to   Ollama fallback  {FULL}:5-5 [{ollama.id[:8]}]",
        "               matches the message; 82% likely; 15 tokens",
        f"  Sent before  茶葉進貨  {FULL}:17-17 [{tea.id[:8]}]",
        "               matches the message; 82% likely",
        f"  Agent read   Ollama fallback ({FULL}:3-6)",
        "  Reply used   no note, by its wording",
        "  Spent        55 tokens",
        f"If Backups was noise, keep that passage out: memidx mute {backups.id[:8]}",
        "",
    ]


def test_why_explains_silence_and_names_a_topic_that_is_never_used(ws, root):
    board = item(ws.search("cards")[0])
    for number in (1, 2):
        log(root, {**message("deal the cards", board), "turn_id": number})
        log(root, {"event": "reply", "hits": [], "turn_id": number})
    log(root, {**message("build it", silence="nothing matches the message"), "turn_id": 3})
    assert "Silent       nothing matches the message" in memidx(root, "why").stdout
    log(root, {"event": "skipped", "silence": "small talk", "turn_id": 3})
    append(state_folder(root) / "turns", f"{clock.stamp()[:10]}.jsonl", '[]\n{"version": 1, "ts')
    last, session = memidx(root, "why").stdout, memidx(root, "why", "--session").stdout
    assert "needed no memory: small talk" in last and "build it" not in last
    assert "Spent 80 tokens, on 2 of 4 prompts." in session and "memidx mute 'Task board'" in session
    assert ws.review().turns == 3


@pytest.mark.parametrize("how", ["private", "excluded", "deleted"])
@pytest.mark.parametrize("form", ["a real turn", "pointer", "read"])
def test_nothing_is_shown_of_a_withdrawn_note(ws, root, how, form):
    write(root, {"memory/clinic.md": CLINIC})
    question = "when are the shoulder exercises with Okafor?"
    if form == "a real turn":
        ws.recall(question)
        ws.observe("Doctor Okafor does the shoulder exercises on Thursdays.")
    elif form == "pointer":
        log(root, message(question, item(ws.search("Okafor")[0], form, ["Okafor"])))
    else:
        log(root, message(question), {"event": "read", "hits": ["Physiotherapy"], "path": "memory/clinic.md"})
    assert "Physiotherapy" in all_that_why_says(root)
    if how == "private":
        write(root, {"memory/clinic.md": "---\nprivate: true\n---\n" + CLINIC})
    elif how == "excluded":
        append(root, "memidx.toml", 'exclude = ["memory/clinic.md"]\n')
    else:
        (root / "memory/clinic.md").unlink()
    said = all_that_why_says(root).lower()
    assert "not shown" in said and not any(word in said for word in ("physio", "clinic", "okafor", "shoulder"))


def test_a_block_under_a_renamed_topic_is_shown_without_its_words(ws, root):
    log(root, message("and the copies?", item(ws.search("restic")[0], words=["restic"])))
    edit(root, FULL, "## Backups", "## Nightly copies")
    (added,) = ws.why().turns[0].added
    assert (added.id, added.topic, added.path, added.words) == (None, "Nightly copies", FULL, [])


def test_forget_takes_its_items_and_words_out_of_the_log(ws, root):
    name = ws.add("fact", "The spare key hangs behind the zamboni in the north garage.").id
    entry, backups = ws.show(name)[0], ws.search("restic")[0]
    log(root, message("zamboni and restic?", item(entry, "pointer", ["zamboni"]), item(backups, words=["restic"])))
    log(root, message("one more thing", item(backups, words=["zamboni"])))
    log(root, message("and snapshots?", item(backups, words=["snapshots"])))
    ws.forget(name)
    logged = everything_under(state_folder(root) / "turns")
    assert b"zamboni" not in logged and name.encode() not in logged
    turns = ws.why(whole_session=True).turns
    assert [[one.words for one in turn.added] for turn in turns] == [[[]], [[]], [["snapshots"]]]
