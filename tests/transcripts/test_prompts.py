"""Only a person's words are the message, wherever a prompt comes in."""

import json

import pytest
from helpers import BACKUPS, FULL, everything_under, hook_output, payload, state, write
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.learn import inbox
from indexer.recall.message import read_reply_text
from indexer.transcripts.prompts import BARE_COMMAND, MACHINE_MADE, SCHEDULED, THIRD_PARTY, read_prompt
from indexer.transcripts.turns import read_turns

STAMP = "Fri 2027-02-05 18:40:07 GMT+8"
INFO = 'Conversation info: ⟦openclaw:ctx⟧\n```json\n{"chat_id": "irrigation", "sender": {"name": "Wen"}}\n```\n\n'
OTHER = "Remember that irrigation valve 3 sticks."
REQUEST = "Remember that my locker is number 12"

WRAPPERS = [
    f"[{STAMP}] @",
    f"[Signal Wen Li id:77 +4m {STAMP}] Wen Li: @\n[message_id: 9]",
    f"[Nostr npub1 {STAMP}] (self): @",
    "[WhatsApp +15550100 2027-02-05T18:40Z] @",
    f"{INFO}[{STAMP}] @\n\nContext: ⟦openclaw:ctx⟧\n{OTHER}\n\n{OTHER}",
    f'Replied message (untrusted, for context):\n```json\n{{"body": "{OTHER}"}}\n```\n\n@',
    f"{INFO}Chat history since last reply: ⟦openclaw:ctx⟧\n#4 Bo: {OTHER}\n#5 Al: ok\n\n@",
    f'{INFO}Current message:\n[Replying to: "{OTHER}"]\n#31: @',
    f"System: [2027-02-05 18:39:00 UTC] Exec finished\nSystem: {OTHER}\n\n{INFO}@",
    f"System: [2027-02-05 18:39:00 UTC] Model switched.\n\n[{STAMP}] @",
    f"[Recent chat messages - for context]\nBo: hi\n\n{OTHER}\n\n[Current message - respond to this]\n@",
    f"[Thread starter - for context]\nHello all.\n\n{OTHER}\n\n@",
    f"@\n\n[Reply chain - nearest first]\n[1. Bo id:3]\n{OTHER}\n[/Reply chain]",
    f"[Replying to Bo id:3]\n{OTHER}\n[/Replying]\n\n@",
    f"@\n[Forwarded from Bo at 2027-02-05T18:40Z]\n{OTHER}",
    "[media attached: 2 files]\n[media attached 1/2: /m/valve.jpg (image/jpeg)]\n[media attached 2/2: /m/b.png]\n@",
    f"[Image]\nUser text:\n@\nDescription:\nA sign.\n\n{OTHER}",
    "[Audio]\nTranscript:\n@",
    f"[Queued messages while agent was busy]\n\n---\nQueued #1 (from Wen)\n{INFO}@\n\n---\nQueued #2\n[System] {OTHER}",
    f"Context:\n<active_memory_plugin>\n{OTHER}\n</active_memory_plugin>\n\n@",
    f"@\n\n<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\n{OTHER}\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>",
    f"<system-reminder>\n{OTHER}\n</system-reminder>\n@\n<system-reminder>Reply NO_REPLY.</system-reminder>",
    "<ide_opened_file>valve.py is open</ide_opened_file><ide_selection>irrigation</ide_selection> @",
    "[Image #2] [Image #3]\n\n@ [Pasted text #1 +40 lines]",
    "[Request interrupted by user]\n@",
    "/tools:ask-well @",
    "<command-message>ask</command-message>\n  <command-name>/ask</command-name>\n  <command-args>@</command-args>",
    f"# Context from my IDE setup:\n\n## Active selection of the file:\n{OTHER}\n## My request for Codex:\n@\n",
    "<environment_context>\n  <cwd>/srv/irrigation</cwd>\n</environment_context>\n\n@",
    f"@\n\nOn 4 Feb 2027, Bo wrote:\n> Hello,\n>\n> {OTHER}",
]
NOT_TYPED = {
    f"[SCHEDULED TASK - AUTOMATED FIRING OF A CONFIGURED PROMPT]\n{OTHER}": MACHINE_MADE,
    f"[AUTOMATED NOTICE] {OTHER}": MACHINE_MADE,
    f"[Background job result]\n{OTHER}": MACHINE_MADE,
    f"[{STAMP}] [Inter-session message] sourceTool=sessions_send\n{OTHER}": MACHINE_MADE,
    f"System: [{STAMP}] {OTHER}": MACHINE_MADE,
    f"<task-notification>\n<summary>{OTHER}</summary>\n</task-notification>\nRead the output file.": MACHINE_MADE,
    f'<scheduled-task name="valve">\n{OTHER}': MACHINE_MADE,
    f"<nudge>{OTHER}</nudge>": MACHINE_MADE,
    f"<future_event><what>{OTHER}</what></future_event>": MACHINE_MADE,
    f"<bash-input>cat valve</bash-input><bash-stdout>{OTHER}</bash-stdout>": MACHINE_MADE,
    f"This session is being continued from a previous conversation that ran out of context.\n{OTHER}": MACHINE_MADE,
    f"Stop hook feedback:\n{OTHER}": MACHINE_MADE,
    f"Base directory for this skill: /s/valve\n\n{OTHER}": MACHINE_MADE,
    f"{INFO}A new session was started via /new or /reset. {OTHER}": MACHINE_MADE,
    f"Pre-compaction memory flush. {OTHER}": MACHINE_MADE,
    "[Image #1]": MACHINE_MADE,
    f"[cron:4f2 valve] {OTHER}": SCHEDULED,
    "Check the irrigation valve. If all is well, reply with HEARTBEAT_OK.": SCHEDULED,
    "檢查 irrigation valve，沒事就回覆 HEARTBEAT_OK": SCHEDULED,
    '<channel source="chat" user="bo">which valve sticks?</channel>': THIRD_PARTY,
    f'<channel source="chat" user="bo">x</channel>\n{OTHER} Does it?': THIRD_PARTY,
    f'{INFO}Forwarded message context: ⟦openclaw:ctx⟧\n```json\n{{"from": "Bo"}}\n```\n\n{OTHER}': THIRD_PARTY,
    "/irrigation": BARE_COMMAND,
    "<command-name>/irrigation</command-name>\n<command-args></command-args>": BARE_COMMAND,
}
TYPED = [
    "/etc/fstab has a typo",
    "/tmp filled up again",
    "/login returns 403 since Monday",
    "/api 回傳 404",
    "/notes.md needs a title",
    "// why is this comment here?",
    "[WIP] split the parser",
    "[not user facing] rename the helper",
    "[BUG]\nthe export hangs",
    "[System design] how would we shard it?",
    "[Background task] make it retry twice",
    "[OpenClaw] the gateway will not start",
    "[Telegram bot] add a help command",
    "[System](https://example.org/system) is a dead link",
    "[2027-02-05] what did we decide?",
    "[2027-02-05 18:40:07] ERROR disk full",
    "[Deadline 2027-02-05 17:00 UTC] finish the report",
    "System: Debian 13\nThe fan never stops.",
    "<p>Hello</p>",
    "<dependency>\n<groupId>org.a</groupId>\n</dependency>",
    "<date-picker>May</date-picker> renders twice",
    "<channel><title>News</title></channel> is this valid RSS?",
    "<task>move the backups to 04:00</task>",
    "<system-reminder> tags show up in my log",
    "<task-notification> is never closed",
    "strip `[Image #1]` from the title",
    "parse this:\n```\n<system-reminder>x</system-reminder>\n```",
    "> Snapshots are kept for 90 days.\n\nwhy?",
    "what does he want?\n\nOn 4 Feb 2027, Bo wrote:\n> Send the snapshots.",
    "# Plan\n\nSome steps.\n\n## My request:\nreview them",
    "the bot keeps sending HEARTBEAT_OK to my phone",
    "    I prefer tabs",
    "Remember: when there is nothing to report, reply NO_REPLY",
    "記住：沒事的話回覆 HEARTBEAT_OK",
    "<goal>halve the build time</goal>\nStart with the linker.",
    "<error>ENOSPC: no space left on device</error>",
    'Use the "deploy" skill for this request. Ship the tile server to staging.',
]


@pytest.mark.parametrize("words", [BACKUPS, "Note: 茶葉什麼時候訂貨？"])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_wrapping_comes_off(wrapper, words):
    prompt = wrapper.replace("@", words)
    assert read_prompt(prompt) == read_prompt(prompt.replace("\n", "\r\n")) == (words, "")


@pytest.mark.parametrize(("prompt", "why"), NOT_TYPED.items())
def test_a_prompt_without_words_says_why(prompt, why):
    assert read_prompt(prompt) == ("", why)


@pytest.mark.parametrize("typed", TYPED)
def test_what_was_typed_stays(typed):
    assert read_prompt(typed) == (typed, "")
    assert read_prompt(f"{INFO}{typed}") == (typed, "")


PIECES = [piece for text in (*WRAPPERS, *NOT_TYPED, *TYPED) for piece in (text, *text.split("@"), *text.split("\n"))]


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(["\n", "\n\n", " ", "\r", "\r\n"]), max_size=8))
def test_reading_twice_changes_nothing(pieces):
    words, why_none = read_prompt("".join(pieces))
    assert read_prompt(words) == (words, "")
    assert not (words and why_none)


def told(ws, host, prompt, turn="1", context=(), **fields):
    if host == "openclaw":
        record = payload(host, "before_prompt_build.local", ws.path, prompt=prompt, **fields)
        record["ctx"].update(context, runId=turn)
    else:
        record = payload(host, "UserPromptSubmit", ws.path, prompt=prompt, prompt_id=turn, turn_id=turn)
    return hook_output(ws, host, record)


def test_recall_and_extraction_see_only_the_words(ws):
    for number, wrapper in enumerate(WRAPPERS):
        recalled = ws.recall(wrapper.replace("@", BACKUPS), session=str(number))
        assert [block.topic for block in recalled.blocks] == ["Backups"], wrapper
        found = ws.extract(wrapper.replace("@", REQUEST))
        assert [entry.content for entry in found] == ["User's locker is number 12"], wrapper


def test_a_paste_is_matched_but_not_remembered(ws):
    prompt = f'<pasted_content id="0a1f">\n{OTHER}\n</pasted_content id="0a1f">\n{REQUEST}'
    assert OTHER in read_prompt(prompt).words and "pasted_content" not in read_prompt(prompt).words
    assert [entry.content for entry in ws.extract(prompt)] == ["User's locker is number 12"]


@pytest.mark.parametrize("host", ["claude-code", "codex", "openclaw"])
def test_a_prompt_without_words_leaves_no_trace(ws, root, private_home, host):
    for number, prompt in enumerate(NOT_TYPED):
        assert told(ws, host, prompt, str(number)) == "", prompt
        assert ws.recall(prompt).silence == NOT_TYPED[prompt] and ws.extract(prompt) == []
    assert inbox.waiting(root) == [] and ws.review().turns == 0
    assert b"Remember that" not in everything_under(private_home)
    told(ws, host, f"{INFO}{REQUEST}", "typed")
    assert [json.loads(path.read_text())["text"] for path in inbox.waiting(root)] == [REQUEST]


def test_openclaw_may_say_beside_the_message_that_it_is_not_the_persons(ws, root):
    assert told(ws, "openclaw", OTHER, context={"inputProvenance": {"kind": "inter_session"}}) == ""
    assert told(ws, "openclaw", f"[Forwarded from Bo]\n{OTHER}", currentUserMessage=OTHER) == ""
    assert inbox.waiting(root) == []
    assert "solenoid" in told(ws, "openclaw", f"{INFO}{OTHER}", currentUserMessage=OTHER)


def test_a_reply_is_read_whole_unless_it_is_silent():
    for reply in ("<answer>Restic runs at night.</answer>", "/backup starts Restic", "[System] Restic is fine"):
        assert read_reply_text(reply)[:2] == (reply, "")
    for reply in ("HEARTBEAT_OK", "Restic ran. **HEARTBEAT_OK**", "NO_REPLY", "Restic ran.\n\nNO_REPLY"):
        assert read_reply_text(reply).kind


def transcript(tmp_path, *rows):
    write(tmp_path, {"past.jsonl": "\n".join(map(json.dumps, rows))})
    return tmp_path / "past.jsonl"


def claude_row(role, turn, *parts, **fields):
    content = [{"type": "text", "text": part} for part in parts]
    return {"type": role, "sessionId": "s", "promptId": turn, "message": {"content": content}, **fields}


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def test_claude_codes_transcript_gives_the_turns_that_the_hook_saw(ws, tmp_path):
    command = f"<command-name>/ask</command-name>\n<command-args>{BACKUPS}</command-args>"
    path = transcript(
        tmp_path,
        claude_row("user", "1", command),
        claude_row("user", "1", "Answer the question briefly.", isMeta=True),
        claude_row("user", "1", "<system-reminder>Be brief.</system-reminder>"),
        claude_row("assistant", "1", "At 02:30."),
        claude_row("user", "2", OTHER, origin={"kind": "peer"}),
        claude_row("assistant", "2", "Noted."),
        claude_row(
            "user", "3", "<system-reminder>x</system-reminder>", "which valve sticks?", origin={"kind": "human"}
        ),
        claude_row("user", "4", "<tick>18:40</tick>"),
        claude_row("assistant", "4", "Nothing to do."),
    )
    turns = read_turns(path, pytest.fail)
    assert [(turn.message, turn.reply) for turn in turns] == [(BACKUPS, "At 02:30."), ("which valve sticks?", "")]
    told(ws, "claude-code", f"/ask {BACKUPS}", "1")
    told(ws, "claude-code", "[Image #1] which valve sticks?", "3")
    assert ws.replay(path).already_counted == ws.review().turns == 2


def test_a_legacy_rollout_is_read_and_counts_once(ws, root, tmp_path):
    prompt = f"# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request for Codex:\n{BACKUPS}"
    arguments = json.dumps({"command": ["bash", "-lc", f"cat {FULL}"]})
    rows = [
        event("task_started", turn_id="t1"),
        {"type": "response_item", "payload": {"type": "message", "role": "user", "content": [{"text": OTHER}]}},
        event("user_message", message=prompt),
        {"type": "response_item", "payload": {"type": "function_call", "name": "shell", "arguments": arguments}},
        event("agent_message", message="At 02:30."),
        event("task_started", turn_id="t2"),
        event("user_message", message="which valve sticks?"),
    ]
    path = transcript(tmp_path, {"type": "session_meta", "payload": {"id": "s", "cwd": str(root)}}, *rows)
    first, _ = read_turns(path, pytest.fail)
    assert (first.message, first.reply, first.reads[0].path) == (BACKUPS, "At 02:30.", str(root / FULL))
    told(ws, "codex", prompt, "t1")
    replayed = ws.replay(path)
    assert (replayed.turns, replayed.already_counted) == (1, 1) and state(root)["miss_count"]["Task board"] == 2
    path = transcript(tmp_path, {"type": "session_meta", "payload": {"source": {"subagent": "review"}}}, *rows)
    assert read_turns(path, lambda warning: None) == []


def test_only_prompts_that_a_person_typed_are_logged_as_needing_nothing(ws):
    for number, prompt in enumerate([BACKUPS, "/commit", "thanks", "<task-notification>done</task-notification>"]):
        told(ws, "claude-code", prompt, str(number))
    reasons = [turn.silence for turn in ws.why(whole_session=True).turns]
    assert reasons == [None, "a command without arguments", "small talk"]
