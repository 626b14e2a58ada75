"""Finds a person's own words in a prompt, which a host may have wrapped, or written altogether.

A shape is the host's only where the host puts it, mostly at the very start. In doubt, the text is the person's.
The patterns are compiled on first use, behind cheap tests: most prompts need few of them, and the hook is waiting.
"""

import re
from typing import NamedTuple

from indexer.text.frames import without_echo

MACHINE_MADE = "made by the host"
SCHEDULED = "a heartbeat or scheduled job"
THIRD_PARTY = "someone else's message"
BARE_COMMAND = "a command without arguments"

_DEEPEST = 24  # Layers of wrapping. The limit keeps the cost linear.
_LONGEST_HEARTBEAT = 2000

# What stands before the words.

_DAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d)?"
_ZONE = r" ?[A-Z]{1,5}(?:[+-][\d:]{1,5})?"
_CHANNEL = r"(?:WebChat|WhatsApp|Telegram|Signal|Slack|Discord|Google Chat|iMessage|Teams|Matrix|Zalo|Feishu)"
_IN_BRACKETS = r"[^\]\n]{0,300}"
_ENVELOPE = (
    rf"\[(?P<header>{_DAY} {_TIME}{_IN_BRACKETS}|{_IN_BRACKETS} {_DAY} {_TIME}{_ZONE}"
    rf"|(?:{_CHANNEL}|[A-Z]\w{{1,20}}(?= {_IN_BRACKETS} id:)) {_IN_BRACKETS}{_TIME}{_IN_BRACKETS}"
    rf"|{_CHANNEL} {_IN_BRACKETS}\bid:{_IN_BRACKETS})\](?!\()"
    r"(?: (?P<sender>[^:\n]{1,80}): )?"
)
_METADATA_HEADING = r"(?!Context: )[^\n]{1,200}(?:⟦openclaw:ctx⟧|\(untrusted(?: metadata|, [^)\n]{1,60})\):)\n"
_REST_OF_PARAGRAPH = r"(?>(?:[^\n]++\n?)*)"
_PREAMBLE = (
    rf"(?s){_METADATA_HEADING}(?:```json\n.*?(?:\n```|\Z)|{_REST_OF_PARAGRAPH})"
    rf"|System(?: \(untrusted\))?: \[(?:{_DAY} )?{_TIME}[^\n]*+(?>(?:\nSystem(?: \(untrusted\))?:[^\n]*+)*)"
    r"|(?:Delivery: [^\n]{0,200}`message` tool|To send an image back, prefer|Caveat: The messages below were gen"
    r"|Note: The previous agent run was aborted)[^\n]*+"
    r"|(?:Untrusted c|C)ontext[^\n]{0,80}:\n(?=<active_memory_plugin>)"
    r"|Current message:\n\[Replying to: [^\n]*+(?:\n#\w+:)?"
    r"|\[Current message - respond to this\]"
    rf"|\[Queue overflow\]{_REST_OF_PARAGRAPH}"
    r'|Use the (?:following explicitly referenced skills|"[^"\n]{1,80}" skill) for this request\.'
    r"(?:.*?\nUser (?:request|input):\n|\s*+\Z|(?=\n++- \S).*)"
    r"|The user sent a (?:new )?message while you were working:"
    r"|\[(?:The user (?:sent|attached) an? |System note: |Triggering message id: |If you need a closer look"
    r'|Replying to(?: your previous message)?: ").*?\](?=\n\n|\n\[|\s*\Z)'
)
_HISTORY = (
    rf"\[{_IN_BRACKETS}(?:- for context|as context only\.{_IN_BRACKETS}|loaded by runtime)\]\n"
    rf"|\[Content of {_IN_BRACKETS}\]:\n"
)
_CURRENT_MESSAGE = "\n[Current message - respond to this]"
_EDITOR_CONTEXT = r"(?s)(?:# [^\n]{1,80}:\n(?:.*\n)?)?## My request(?: for Codex)?:(?=\s|\Z)"
_QUEUE = "[Queued messages while agent was busy]"
_QUEUED_ITEM = r"\n---\nQueued #\d+[^\n]*+\n?"
_MEDIA_SECTION = r"(?m)^\[(Image|Video|Audio)(?: \d+/\d+)?\]\n(?=(?:User text|Description|Transcript):\n)"

# What follows the words, or stands among them.

_POSTSCRIPT = (
    r"(?m)^(?:Context: ⟦openclaw:ctx⟧|Untrusted context \(metadata[^\n]{0,80}\):"
    rf"|\[(?:Replying to |Reply chain |Quoting |Forwarded from ){_IN_BRACKETS}\])$"
    r"|^IMPORTANT: After completing your current task, you MUST address"
    r"|^--- (?:Content from referenced files|Attached Context|Context Warnings) ---$"
)
_QUOTE_ENDS = r"(?m)^\[/(?:Replying|Reply chain|Quoting)\]$"
_QUOTED_MAIL = r"\n(?=[^\n]{0,60}\d)[^\n]{1,200}(?:wrote|写道|寫道)[:：]\n++(?>(?:>[^\n]*+\n*+)+)"
_POINTS_AT_IT = r"(?i)\b(?:this|that|it|s?he|they|her|him|them|below|mean\w*|reply)\b|[这這那他她它]|下面|意思"
_CONTEXT_TAG = (
    r"system[-_]reminder|ide_\w+|local-command-\w+|bash-(?:input|stdout|stderr)|[a-z-]{1,30}-hook"
    r"|environment_context|user_(?:instructions|shell_command)|turn_aborted|active_memory_plugin"
    r"|hook_(?:context|prompt)|relevant-memories|session_context|memory-context"
)
_INSERTED = (
    r'(?ms)(?=[`"<\[\n])(?:'  # Most characters fail this one quick test.
    # Code and quotations are matched only so that they are stepped over.
    r'(?P<typed>```.*?(?:```|\Z)|`[^`\n]{1,300}`|"[\[<][^"\n]{1,100}")'
    rf"|(?:^|(?<=>)|(?<=[> ] ))<(?P<tag>{_CONTEXT_TAG})(?: [^<>\n]{{0,300}})?>"
    r".*?(?:</(?P=tag)>[ \t]*|(?P<unclosed>\Z))"
    r"|^<<<(?:BEGIN_OPENCLAW|EXTERNAL_UNTRUSTED)_.*?(?:<<<END_[^>\n]{1,100}>>>|\Z)"
    r'|(?P<paste>\n?</?pasted_content id="\w{1,20}">\n?)'
    r"|(?:\[(?:Image #\d+|Image: (?:source|original)|Pasted text #\d+|Pasted Content \d+|\.\.\.Truncated text #\d+"
    r"|media attached(?: \d+/\d+)?:|message_id:|User sent media|Request interrupted)[^\]\n]{0,1000}\](?!\()"
    r"|<media:\w{1,20}>) ?)"
)

# Prompts that hold no word of the person's.

_NOTICE_LABEL = r"\[([^\]\n]{1,120})\](?!\()(\n|\Z)?"
_HOSTS_LABEL = (
    r"(?:System|SYSTEM)(?: [Mm]essage)?$|Subagent [A-Z]|Inter-session message"
    r"|OpenClaw (?:\w+ )?(?:event|poll|wake|completion|interruption)$"
    r"|(?i:.*\bnot (?:user input|from (?:the|your|a) (?:user|human))\b)"
)
_SOUNDS_LIKE_A_NOTICE = (
    r"(?i)\b(?:system|automat\w+|auto|scheduled|background|runtime|internal|host|hook|agent|task|cron)[ -]"
    r"(?:notif\w+|notice|message|event|task|job|reminder|alert|prompt|result|generated|complet\w+)\b"
)
_HOSTS_OPENING = (
    r"This session is being continued from a previous conversation|Another language model started to solve"
    r"|[A-Z][\w:]{1,60} hook (?:feedback|blocking error|additional context):|Base directory for this skill:"
    r"|# AGENTS\.md instructions for |(?:Another Claude session|The coordinator) sent a message"
    r"|A new session was started via /|Pre-compaction memory flush\.|You are running a boot check\."
    r"|\[(?:IMPORTANT: (?:Background process|MCP servers|Watch pattern)|Continuing toward |ASYNC DELEGATION "
    r"|CONTEXT (?:COMPACTION|SUMMARY))"
    r"|An async command you ran earlier|OpenClaw runtime (?:context|event)\b[^\n]{0,60}[.:]"
)
_SCHEDULERS_OPENING = r"\[cron:|Follow the heartbeat monitor|A scheduled reminder has been triggered"
_HEARTBEAT = (
    r"(?i)(?:^|[.,;:] |\n)Read HEARTBEAT\.md|^\W*+(?:(?:openclaw )?heartbeat(?: poll|_OK)?|NO_REPLY)\W*+$"
    r"|(?:^|[.,;:] |\n|\b(?:just|then|else|otherwise|or|and) )(?:reply|respond|answer|say)\b[\w ]{0,14}\W{1,3}"
    r"(?:HEARTBEAT_OK|NO_REPLY)|回[复覆復]\W{0,3}HEARTBEAT_OK"
)
_ASKS = r"(?i)[?？]$|^(?:why|what|how|when)\b|\b(?:tell|show) me\b|為什麼|为什么"
_SETS_A_RULE = r"(?i)^\W*+(?:please )?(?:remember|from now on|always|never|[请請]?[记記]住|以[后後])"
_FORWARDED = r"Forwarded message context\b[^\n]{0,30}[:⟧]\n|\[Forwarded from [^\]\n]{1,300}\](?!\()"
_RELAYED = r"(?:A message arrived from [^\n]{1,120}:\s+)?<channel \w+="
_OPENING_TAG = r"<([a-z][\w-]{0,40})( [^<>]{0,1000})?>"
_EVENT_TAG = r"tick|goal|[\w-]+[-_]notification|scheduled-task|(?:teammate|cross-session|agent)-message"
# HTML that has only text inside, and the tags in which people put their own request.
_TYPED_TAG = (
    r"[abipqsu]|h\d|t[dhr]|li|em|div|span|pre|code|title|label|button|option|strong|script|style|textarea|blockquote"
    r"|html|body|error|log|output|task|context|instructions?|(?:user[-_])?(?:question|request|query|prompt|input)"
)

# Slash commands.

_RECORDED_COMMAND = r"(?:<command-message>[^<]{0,300}</command-message>\s*)?<command-name>/?([^<\s]{1,100})<"
_COMMAND = (
    r"/(?!(?:bin|boot|dev|etc|home|lib|media|mnt|opt|proc|root|sbin|srv|sys|tmp|usr|var|Users|Volumes)(?:\s|\Z))"
    r"[^\W\d][\w:@-]{0,80}+(?:\s++|\Z)"
    # In "/health returns 500", the name is what the sentence is about.
    r"(?!(?:is|isn't|was|has|does|doesn't|returns|gives|fails|keeps|seems|endpoint|route|folder|directory)\b"
    r"|返回|回[传傳]|目[录錄]|路由|接口)"
)


class Prompt(NamedTuple):
    words: str
    why_none: str = ""  # Empty if there are words, or if the prompt itself was empty.


def read_prompt(raw: str) -> Prompt:
    """The person's words in a prompt. Reading those words again changes nothing."""
    return _read(raw.replace("\r\n", "\n").replace("\r", "\n"), may_be_queue=True)


def is_silent_reply(reply: str) -> bool:
    """Whether an agent's reply only tells its host that there is nothing to say."""
    bare = reply.strip(" \t\r\n*`.!")
    is_heartbeat = len(bare) < _LONGEST_HEARTBEAT and "HEARTBEAT_OK" in bare
    return is_heartbeat or bare.upper() == "NO_REPLY" or bare.endswith("\nNO_REPLY")


def _read(raw: str, may_be_queue: bool) -> Prompt:
    text = _trimmed(raw)
    if not text:
        return Prompt("")
    for _ in range(_DEEPEST):
        if text.lstrip().startswith(_QUEUE) and may_be_queue:
            items = [_read(item, may_be_queue=False).words for item in re.split(_QUEUED_ITEM, text)[1:]]
            text, may_be_queue = "\n\n".join(filter(None, items)), False
        if why_none := _why_not_typed(text.lstrip()):
            return Prompt("", why_none)
        inner = _trimmed(_unwrapped(text))
        if not inner:
            return Prompt("", BARE_COMMAND if re.match(_COMMAND, text.lstrip()) else MACHINE_MADE)
        if inner == text:
            return Prompt("", SCHEDULED) if _is_heartbeat(text) else Prompt(text)
        text = inner
    return Prompt("", MACHINE_MADE)


def _trimmed(text: str) -> str:
    """The text without blank lines around it. The first line keeps its indent, which marks it as pasted."""
    first_word = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first_word) + 1 :].rstrip()


def _is_heartbeat(text: str) -> bool:
    if len(text) >= _LONGEST_HEARTBEAT or not ("heartbeat" in text.lower() or "no_reply" in text.lower()):
        return False
    if re.search(_ASKS, text) or re.search(_SETS_A_RULE, text):
        return False
    return bool(re.search(_HEARTBEAT, text.lstrip()))


def _why_not_typed(text: str) -> str:
    if re.match(_FORWARDED, text) or re.match(_RELAYED, text):
        return THIRD_PARTY
    if re.match(_SCHEDULERS_OPENING, text):
        return SCHEDULED
    if re.match(_HOSTS_OPENING, text) or text.startswith(_QUEUE) or _is_notice(text) or _is_hosts_element(text):
        return MACHINE_MADE
    return ""


def _is_notice(text: str) -> bool:
    """Whether a prompt opens with a label that a host gives its own notices, such as "[System Message]"."""
    found = re.match(_NOTICE_LABEL, text) if text.startswith("[") else None
    if not found:
        return False
    label, is_own_line = found[1], found[2] is not None
    if re.match(_HOSTS_LABEL, label):
        return True
    # "[Background task] make it retry" is how people title a request.
    return (label.isupper() or is_own_line) and bool(re.search(_SOUNDS_LIKE_A_NOTICE, label))


def _is_hosts_element(text: str) -> bool:
    """Whether a prompt is an event that the host reports in a tag, or one tagged element that is not pasted markup."""
    opening = re.match(_OPENING_TAG, text)
    if not opening or re.match(_RECORDED_COMMAND, text) or re.match(_INSERTED, text):
        return False
    name, rest = opening[1], text[opening.end() :]
    inside, closing, after = rest.rpartition(f"</{name}>")
    if re.fullmatch(_EVENT_TAG, name):
        if name == "goal" and after.strip():  # People also set out a request under this tag.
            return False
        if closing:  # The host may add a line of advice. A person adds a question.
            return not re.search(_ASKS, after.strip())
        return bool(opening[2]) or not rest.startswith(" ")
    if not closing or after or re.fullmatch(_TYPED_TAG, name):
        return False
    is_markup = name.isalnum() and inside.lstrip().startswith("<")
    return name == "skill" or not is_markup


def _unwrapped(text: str) -> str:
    """The text without its outermost layer, or as it is if it has none."""
    bare = text.lstrip()
    if bare.startswith("<") and (found := re.match(_RECORDED_COMMAND, bare)):
        # Back to what was typed, which is what the hook saw.
        return f"/{found[1]} {bare.partition('<command-args>')[2].rpartition('</command-args>')[0]}"
    if bare.startswith("[") and (found := re.match(_ENVELOPE, bare)):
        sender = found["sender"]
        names_sender = sender and (sender in ("(self)", "(sender)") or f" {sender} " in found["header"])
        return bare[found.end() if names_sender else found.end("header") + 1 :].lstrip(" ")
    if bare.startswith("[") and re.match(_HISTORY, bare):
        return _after_history(bare)
    if bare.startswith(("[Image", "[Video", "[Audio", "User text:\n")) and re.search(_MEDIA_SECTION, bare):
        return _captions_and_speech(bare)
    opening = {"/": _COMMAND, "#": _EDITOR_CONTEXT}.get(bare[:1], _PREAMBLE)
    if found := re.match(opening, bare):
        return bare[found.end() :].lstrip(" ")
    if ("<" in text or "[" in text) and (cleared := re.sub(_INSERTED, _in_place_of, text)) != text:
        return cleared
    return without_echo(_without_postscript(text))


def _in_place_of(found: re.Match[str]) -> str:
    if found["typed"] or found["unclosed"] is not None:
        return found[0]
    return "\n~~~\n" if found["paste"] else ""  # A fence keeps a paste in the message, and marks it as pasted.


def _after_history(text: str) -> str:
    """The message that follows a chat history which the host put before it."""
    if _CURRENT_MESSAGE in text:
        return text.rpartition(_CURRENT_MESSAGE)[2].lstrip(" ")
    if metadata := re.search(f"\n\n(?={_METADATA_HEADING})", text):
        return text[metadata.end() :]
    # Nothing marks the end of the history, so only the last paragraph is sure to be the person's.
    _, gap, last = _without_postscript(text).rstrip().rpartition("\n\n")
    return last if gap else ""


def _captions_and_speech(text: str) -> str:
    """The person's words in a message with media: captions and speech, but not what a model saw in a picture."""
    caption, *sections = re.split(_MEDIA_SECTION, text)
    said = [caption]
    for kind, section in zip(sections[::2], sections[1::2], strict=True):
        label = "\nTranscript:\n" if kind == "Audio" else "\nDescription:\n"
        caption, _, made = f"\n{section}".partition(label)
        said += [caption, made] if kind == "Audio" else [caption]
    return "\n".join(part.strip().removeprefix("User text:\n") for part in said if part.strip())


def _without_postscript(text: str) -> str:
    if found := re.search(_POSTSCRIPT, text):
        end = re.compile(_QUOTE_ENDS).search(text, found.end())
        return text[: found.start()] + (text[end.end() :] if end else "")
    mail = re.search(_QUOTED_MAIL, text)
    if mail and mail.end() == len(text) and not re.search(_POINTS_AT_IT, text[: mail.start()]):
        return text[: mail.start()]
    return text
