import threading

from helpers import BACKUPS, FULL, OLLAMA, everything_under, read, state, tree, write
from helpers.turns import say

from indexer import Workspace


def test_being_injected_is_no_hit_but_a_reply_or_a_read_is(ws, root):
    result = say(ws, OLLAMA, "yes, do that")
    assert result.blocks[0].topic == "Ollama fallback" and state(root)["turns"][-1]["sections_hit"] == []
    assert ws.observe("Restic copies the database to the NAS at 02:30.").hits == ["Backups"]
    ws.show("Greenhouse")
    assert state(root)["miss_count"]["Greenhouse"] == 2
    ws.show("Greenhouse", hit=True)
    assert state(root)["turns"][-1]["sections_hit"] == ["Backups", "Greenhouse"]
    assert state(root)["miss_count"]["Backups"] == state(root)["miss_count"]["Greenhouse"] == 0


def test_sessions_do_not_mix_and_misses_count_across_them(ws, root):
    for _ in range(3):
        first, second = say(ws, OLLAMA, session="a"), say(ws, BACKUPS, session="../b")
    assert (first.topic, second.topic) == ("Ollama fallback", "Backups")
    assert state(root)["topic_share"]["10"] == {"Backups": 1} and state(root)["miss_count"]["Greenhouse"] == 6


def test_parallel_turns_are_all_counted(ws, root):
    threads = [
        threading.Thread(target=say, args=(Workspace(root), *[OLLAMA] * 10), kwargs={"session": str(n)})
        for n in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert state(root)["miss_count"]["Backups"] == 40


def test_heartbeats_small_talk_and_dry_runs_change_no_file(ws, root):
    say(ws, OLLAMA, OLLAMA, OLLAMA)
    before = tree(root)
    for _ in range(50):
        assert ws.recall("Read HEARTBEAT.md and check restic. Reply HEARTBEAT_OK if all is well.").blocks == []
        ws.observe("Restic copies the database to the NAS at 02:30.")
    for message in ("thanks!", "你好", "", "👍"):
        assert ws.recall(message).text == ""
    assert ws.recall(BACKUPS, automated=True).blocks and ws.recall(BACKUPS, dry_run=True).blocks
    assert tree(root) == before


def test_100_turns_change_no_memory(adopt, root):
    ws = adopt({"MEMORY.md": "- Always answer in Chinese.\n", FULL: "## Backups\n\nRestic copies the database.\n"})
    before = read(root), read(root, FULL)
    say(ws, *[BACKUPS] * 100)
    ws.sync()
    assert (read(root), read(root, FULL)) == before


def test_a_secret_reaches_no_output_state_or_log(ws, root, private_home):
    token = "sk-" + "Zq8Lw3Xv7Tn2Rb6Ym1Kd5Hc9"
    write(root, {"memory/deploy.md": f"# Deploy {token}\n\nThe quokka key is {token}.\n"})
    ws.sync()
    told = repr([ws.recall(f"is {token} the quokka deploy key?", explain=True) for _ in range(3)])
    told += repr([ws.observe(f"Yes, {token}."), ws.search("quokka"), ws.status(), ws.bootstrap()])
    (root / "memory/deploy.md").unlink()
    seen = (told.encode() + everything_under(root) + everything_under(private_home)).lower()
    assert b"quokka" in seen and token[3:].lower().encode() not in seen
