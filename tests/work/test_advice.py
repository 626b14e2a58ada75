"""The lessons that a tool call brings."""

import json

import pytest
from helpers import FULL, everything_under, hook_output, read, state, write
from helpers.work import LESSONS, Session, quoted

from indexer.text.size import estimate_tokens

DAEMON = "FAILURE: Daemon will be stopped at the end of the build after running out of JVM memory"


@pytest.fixture
def mill(adopt):
    return adopt({"MEMORY.md": "# Memory\n", FULL: LESSONS})


@pytest.mark.parametrize(
    ("error", "lesson"),
    [
        (DAEMON, "heap is too small"),
        ("error: Broken pipe while uploading layer 3", "VPN"),
        ("npm error read ECONNRESET", "Ghent"),
    ],
)
def test_a_failure_brings_its_one_lesson_with_its_line(mill, root, error, lesson):
    added = Session(mill).fail("make dist", error)
    (line,) = quoted(added)
    number = read(root, FULL).split("\n").index(line) + 1
    assert lesson in line and f"[{FULL}:{number}-{number}]" in added


def test_codex_reports_no_failure_so_the_output_tells(mill):
    codex = Session(mill, host="codex")
    assert codex.run("make dist", "BUILD SUCCESSFUL, 0 errors") == ""
    assert "heap" in codex.run("make dist 2>&1 | tail", f"> Task :jar\n{DAEMON}")


@pytest.mark.parametrize(
    ("command", "lesson"),
    [
        ("cd backend && gradle flywayClean --info", "shared database"),
        ("MILL_REGION=eu ./ship", "second approval"),
        ("millctl uninstall --purge", "signing key"),
        ("sed -n 1,40p src/ledger/Rounding.kt", "floats"),
    ],
)
def test_a_command_brings_the_rule_about_it(mill, command, lesson):
    (line,) = quoted(Session(mill).run(command))
    assert lesson in line


@pytest.mark.parametrize(
    "command",
    ["gradle test", "grep -r flywayClean .", "git commit -m 'never run gradle flywayClean'", "millctl list", "ls 'a"],
)
def test_other_commands_bring_nothing(mill, command):
    assert Session(mill).run(command) == ""


def test_other_failures_bring_nothing(mill):
    session = Session(mill)
    assert session.fail("gradle test", "AssertionError: expected 3 but was 4\nBUILD FAILED") == ""
    assert session.fail("grep Daemon build.log", DAEMON) == ""
    assert session.fail("make dist", DAEMON, is_interrupt=True) == ""


def test_a_file_brings_what_names_it_or_its_folder(mill):
    session = Session(mill)
    assert session.use("Read", "src/ledger/Invoice.kt") == session.use("Read", "other/Rounding.py") == ""
    assert "floats" in session.use("Read", "src/ledger/Rounding.kt")
    assert "by hand" in session.use("Edit", "generated/proto/order.pb.kt")
    assert Session(mill, "two").use("Read", FULL) == ""


def test_paths_in_front_matter(mill, root):
    write(root, {"memory/ui.md": '---\npaths:\n  - "web/**/*.{ts,tsx}"\n---\n# Screens\n\nColours come from tokens.\n'})
    assert Session(mill).use("Read", "web/cart/Total.css") == ""
    assert quoted(Session(mill).use("Read", "web/cart/Total.tsx")) == ["Colours come from tokens."]


def test_a_file_that_every_note_describes_brings_none_of_them(mill, root):
    steps = (
        f"## Part {n}\n\nThe step number {n} of the nightly job is described in `mill.yaml` too.\n" for n in range(4)
    )
    write(root, {"memory/job.md": "\n".join(steps)})
    assert Session(mill).use("Read", "mill.yaml") == ""


def test_a_lesson_comes_once_a_session_and_again_after_compaction(mill):
    session = Session(mill)
    assert session.fail("make dist", DAEMON)
    assert session.fail("make all", DAEMON) == ""
    assert Session(mill, "two").fail("make dist", DAEMON)
    session.start("compact")
    assert session.fail("make dist", DAEMON)


def test_what_a_prompt_has_brought_is_not_sent_again(mill):
    session = Session(mill)
    assert "shared database" in session.say("is it safe to run gradle flywayClean on the shared database?")
    assert session.run("gradle flywayClean") == ""


def test_muted_and_private_notes_give_no_lesson(mill, root):
    write(root, {"memory/own.md": "---\nprivate: true\n---\n# Own\n\nNever touch `vault/Seal.kt` without Ana.\n"})
    mill.mute("Building")
    assert Session(mill).fail("make dist", DAEMON) == Session(mill).use("Read", "vault/Seal.kt") == ""


def test_a_call_gets_little_however_much_applies(mill, root):
    rules = "".join(f"- Never run `millctl reindex` while job number {n} is writing its batch.\n" for n in range(25))
    write(root, {"memory/jobs.md": f"# Jobs\n\n{rules}"})
    added = Session(mill).run("millctl reindex")
    assert 0 < len(quoted(added)) <= 3 and estimate_tokens(added) <= 200


def test_a_tool_call_is_never_judged_and_its_output_is_not_kept(mill, root, private_home):
    record = {"hook_event_name": "PostToolUseFailure", "session_id": "s", "cwd": str(root), "tool_name": "Bash"}
    record |= {"tool_input": {"command": "make dist QUOKKA"}, "error": f"{DAEMON} QUOKKA"}
    output = json.loads(hook_output(mill, "claude-code", record))
    assert list(output) == ["hookSpecificOutput"]
    assert set(output["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
    assert b"QUOKKA" not in everything_under(private_home)


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_a_sub_agent_has_its_own_start_and_leaves_the_windows_alone(ws, root, host):
    ws.add("fact", "I am allergic to sesame")
    main, helper = Session(ws, host=host), Session(ws, host=host, agent="a1")
    main.start()
    main.event("UserPromptSubmit", prompt="when does restic copy the database?")
    before = state(root)["turns"]
    opening = helper.event("SubagentStart")
    assert "sesame" in opening and "[Greenhouse]" in opening
    line = read(root, FULL).split("\n").index("## Greenhouse") + 1
    helper.event(
        "PostToolUse", tool_name="Read", tool_input={"file_path": str(root / FULL), "offset": line, "limit": 3}
    )
    assert state(root)["turns"] == before
