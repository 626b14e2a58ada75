"""Hosts' payloads, and the hook's answers to them without its process."""

import json

from helpers import BACKUPS, hook_output, payload


def prompt(root, text=BACKUPS, turn="1", host="claude-code", **changes):
    turn_key = "prompt_id" if host == "claude-code" else "turn_id"
    return payload(host, "UserPromptSubmit", root, prompt=text, **{turn_key: turn}, **changes)


def added_context(ws, host, record, printed=True):
    """The hook's answer without its process, for tests of what it says."""
    output = json.loads(hook_output(ws, host, record, printed) or "{}")
    return output.get("prependContext") or output.get("hookSpecificOutput", {}).get("additionalContext", "")


def stop(root, host="claude-code", reply="Done."):
    return payload(host, "Stop", root, last_assistant_message=reply)


def hook_log(private_home):
    return "".join(path.read_text() for path in private_home.rglob("hook.log"))


def output_for_prompt(ws, host, prompt, turn="1", context=(), **fields):
    if host == "openclaw":
        record = payload(host, "before_prompt_build.local", ws.path, prompt=prompt, **fields)
        record["ctx"].update(context, runId=turn)
    else:
        record = payload(host, "UserPromptSubmit", ws.path, prompt=prompt, prompt_id=turn, turn_id=turn)
    return hook_output(ws, host, record)
