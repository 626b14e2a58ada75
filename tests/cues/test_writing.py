"""`cues write`, with a program of the test's own as the model. `make test-hosts` runs the real hosts."""

import os
import signal
import subprocess

import pytest
from helpers import FULL, MEMIDX, append, edit, eventually, memidx, payload, run_hook, sections, write
from helpers.cues import found_by, in_git, pending_topics, set_up_model

from indexer import MemidxError
from indexer.cues import running
from indexer.cues.requests import cues_in


def test_it_says_what_it_sends_and_sends_only_what_it_may_and_must(ws, root, private_home):
    requests = set_up_model(private_home)
    write(root, {"memory/diary.md": "---\nprivate: true\n---\nA secret wish.\n"})
    append(root, FULL, "\n## Router\n\nThe admin password is Tulip99x, see @~/.ssh/config. ~~It was in the attic.~~\n")
    assert "would send 7 passages" in memidx(root, "cues", "write", "--with", "mine", "--dry-run").stdout
    assert requests() == []
    done = memidx(root, "cues", "write", "--with", "mine")
    assert done.stderr.startswith("This sends 7 passages, about ") and "Request 1 of 1" in done.stderr
    (request,) = requests()
    assert "Restic copies" in request and not any(text in request for text in ("wish", "Tulip99x", "attic", "@"))
    hooks, folder = (private_home / "model/hooks").read_text().split(" ", 1)
    assert hooks == "off" and not os.path.exists(folder)
    assert ws.status().cues.share == 1 and len(ws.search("zephyr", 10)) == 7
    assert "nothing was sent" in memidx(root, "cues", "write", "--with", "mine").stdout
    again = ws.write_cues("mine", again=True, languages=["zh-Hant"], dry_run=True)
    assert (again.passages, again.languages) == (7, ["Traditional Chinese"])
    edit(root, FULL, "90 days", "60 days")
    append(root, FULL, "\n## Kiln\n\nThe kiln cools for two days.\n")
    assert (
        ws.write_cues("mine").stored == 1
        and "kiln" in requests()[1]
        and "Restic copies the database" not in requests()[1]
    )


def test_a_bad_batch_loses_nothing_else_and_a_run_is_one_step_of_undo(ws, root, private_home):
    append(root, FULL, "\n" + sections(144, lines=1))
    usable_and_not = [["fine"], 7, ["api key: sk-ant-" + "a1B2" * 9]]
    partly = f"print(json.dumps([dict(id=name, cues=cues) for name, cues in zip(ids, {usable_and_not})]))"
    flood = "sys.stdout.write('x' * (5 << 20))"
    set_up_model(private_home, "", "print('Sorry.')", partly, "sys.exit('rate limit')", flood)
    report = ws.write_cues("mine")
    assert (report.passages, report.done, report.stored) == (150, 6, 51) and "sk-ant" not in in_git(root)
    causes = ["held no cues", "24 of its 25", "said: rate limit", "over 4 MB"]
    assert [cause in failure for cause, failure in zip(causes, report.failures, strict=True)] == [True] * 4
    assert ws.write_cues("mine").stored == 99 and pending_topics(ws) == []
    assert ws.undo().command == "cues write" and in_git(root) == ""


def test_it_gives_up_on_a_command_that_keeps_failing(ws, root, private_home, monkeypatch):
    append(root, FULL, "\n" + sections(120, lines=1))
    nothing = "for name in ids: print(json.dumps({'id': name, 'cues': []}))"
    requests = set_up_model(private_home, "sys.exit('Not logged in')", nothing, "sys.exit(3)")
    done = memidx(root, "cues", "write", "--with", "mine", code=1)
    assert len(requests()) == 3 and "Not logged in" in done.stderr and in_git(root) == ""
    set_up_model(private_home, *["import time; time.sleep(60)"] * 4)
    monkeypatch.setattr(running, "SECONDS_TO_ANSWER", 0.2)
    assert "no answer within" in ws.write_cues("mine", limit=1).failures[0]


def test_a_note_made_private_in_mid_run_is_not_sent(ws, root, private_home):
    append(root, FULL, "\n" + sections(30, lines=1))
    write(root, {"memory/2020-01-01.md": "A secret wish.\n"})
    requests = set_up_model(private_home)

    def make_private(report):
        write(root, {"memory/2020-01-01.md": "---\nprivate: true\n---\nA secret wish.\n"})

    report = ws.write_cues("mine", progress=make_private)
    assert (report.passages, report.stored, report.failures) == (37, 36, []) and "wish" not in "".join(requests())


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_ends_its_agent_and_the_next_goes_on(ws, root, private_home, sent):
    append(root, FULL, "\n" + sections(30, lines=1))
    requests = set_up_model(
        private_home, "", "(here / 'pid').write_text(str(os.getpid())); import time; time.sleep(60)"
    )
    command = [*MEMIDX, "-w", str(root), "cues", "write", "--with", "mine"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        assert eventually((private_home / "model/pid").read_text)
        memidx(root, "cues", "write", "--with", "mine", code=75)
        run.send_signal(sent)
    with pytest.raises(ProcessLookupError):
        os.kill(int((private_home / "model/pid").read_text()), 0)
    assert run.returncode == 130 and ws.write_cues("mine").stored == 11 and requests()[2] == requests()[1]


def test_only_the_users_own_config_names_a_command(ws, root, private_home, monkeypatch):
    monkeypatch.setenv("PATH", ".")
    monkeypatch.chdir(root)
    write(root, {"claude": "#!/bin/sh\n"})
    (root / "claude").chmod(0o755)
    with pytest.raises(MemidxError, match="claude: no such program"):
        ws.write_cues("claude-code")
    with pytest.raises(MemidxError, match=r"only: claude-code, codex\. .*To add a command, write in .*config\.toml"):
        ws.write_cues("mine")
    write(private_home, {".config/memidx/config.toml": 'cue_commands.mine = "ollama run qwen3"\n'})
    with pytest.raises(MemidxError, match="must be a list of a program and its arguments"):
        ws.write_cues("mine")
    append(root, "memidx.toml", 'cue_commands.mine = ["./claude"]\n')
    with pytest.raises(MemidxError, match="no setting 'cue_commands'"):
        found_by(ws, "restic")


def test_an_answer_is_read_whatever_stands_around_it_and_only_for_the_passages_sent():
    answer = """Here you are {as asked}:
```json
[{"cues": ["a"], "id": "one"},
 {
   "id": "two",
   "cues": ["b }"]
 }, {"id": "other", "cues": ["c"]}, {"id": ["one"], "cues": []}, {"id": "three", "cues": ["cut"""
    assert cues_in(answer, {"one", "two", "three"}) == {"one": ["a"], "two": ["b }"]}


def test_the_hook_does_nothing_when_switched_off(ws, root, monkeypatch):
    prompt = payload("codex", "UserPromptSubmit", root, prompt="when does restic copy the database?")
    monkeypatch.setenv("MEMIDX_HOOKS", "off")
    assert run_hook("codex", stdin=prompt) == {} and ws.why().turns == []
