"""Prompts as hosts wrap them, and prompts that no person typed."""

from indexer.transcripts.prompts import BARE_COMMAND, MACHINE_MADE, SCHEDULED, THIRD_PARTY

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
