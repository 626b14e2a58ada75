"""Keeps of a message what the person says in their own voice and means: no quotation, paste, fiction or supposition."""

import re
from collections.abc import Iterator

from indexer.text.chinese import simplify
from indexer.text.focus import said_and_pasted
from indexer.text.secrets import mask, mentions_a_secret
from indexer.transcripts.prompts import read_prompt

QUOTED = "\ufffc"  # Stands where a quotation was.

_LONGEST_MESSAGE = 20_000
_LONGEST_SENTENCE = 400
_SET_APART = re.compile(r"(```|~~~).*?(?:\1|\Z)|<([a-z][\w-]{1,30})\b[^<>\n]{0,200}>.*?(?:</\2>|\Z)", re.DOTALL)
_QUOTATION = re.compile(
    r"\"[^\"]{1,2000}\"|“[^“”]{1,2000}”|「[^「」]{1,2000}」|『[^『』]{1,2000}』|`[^`\n]{1,500}`|(?<!\w)'[^\n]{1,300}?'(?!\w)"
)
_SENTENCE = re.compile(
    r"(?>(?:[^.!?。！？\n]|[.!?](?![\s.!?]|$)|(?<=\b[A-Z])\.|(?<=e\.g)\.|(?<=\b[DM]r)\.|(?<=\bMrs)\.|(?<=\bMs)\.|(?<=\bSt)\.|(?<=\bProf)\.|(?<=\bvs)\.)+)[.!?。！？]*"
)
# From here to the end of the message, the words are somebody else's or made up.
_MATERIAL_FOLLOWS = re.compile(
    r"\b(?:pretend|role-?play|imagine|suppose|let's say|assum(?:e|ing)|hypothetical\w*|act as|fictional"
    r"|in (?:the|this|my) story)\b"
    r"|\b(?:translat\w+|rewrite|reword|rephrase|proofread|summari[sz]e|grammar|typos?|draft|write|edit|polish|improve|example|sample"
    r"|says?|said|wrote|reads|here(?:'s| is| are)|following|below|pasted?|e-?mail|message|review|quote|template|prompt"
    r"|from \w+)\b"
    r"[^.:\n]{0,80}:(?!//|\d)"
    r"|假[设装如]|扮演|第一人称|想象|虚构|比方说|(?:翻译|翻成|润色|改写|校对|总结|摘要|写|说|如下|以下|下面|例句|范例|邮件|信件|原文|留言|这段|这句)[^。:：\n]{0,20}[:：]",
    re.IGNORECASE,
)
_UNREAL = re.compile(
    r"\b(?:if(?! (?:that|it) (?:matters|helps))|wish|someday|one day|maybe|perhaps|might|probably|thinking (?:of|about)"
    r"|considering"
    r"|not sure|jk|kidding|yeah right|says|said|told me|claims|swears|heard|according to|apparently|used to)\b|/s\b"
    r"|如果|要是|假使|万一|也许|或许|可能|说不定|考虑|听说|据说|[^我的明来便话实小]说(?![明过了话])|写着|开玩笑|才怪|以前|曾经|小时候",
    re.IGNORECASE,
)
_ABOUT_A_SECRET = re.compile(
    r"\b(?:api[ _-]?key|token|secret|ssn|social security|passport|card number|credentials?|pin)\b.{0,30}(?:\bis\b|[:=])"
    r"|(?:token|key|密钥|金钥|身[份分]证|护照|卡号|验证码).{0,8}[是为:：]",
    re.IGNORECASE,
)
_ONE_TASK = re.compile(
    r"(?<!not just )(?<!not only )\b(?:(?:for|in|on|during|within) (?:this|the current) (?:one|task|ticket|pr"
    r"|pull request|change|branch|bug|fix|run|step|session|conversation|draft|answer|reply)\b"
    r"|this (?:time|once)\b(?! of| zone)|for now\b)"
    r"|(?<!不[只止仅])(?:(?:[这本]次|这回)(?!的)|暂时|(?:这|当前)个? ?(?:任务|改动|分支|PR|bug))",
    re.IGNORECASE,
)
_TURNS = re.compile(r"[;；]|[,，] ?(?:so |but |但|不过|所以)")
_LASTS_AGAIN = re.compile(
    r"(?:[;；]|[,，] ?(?:but|and|但是?|不过|另外)) ?(?=remember that|from now on|I'm|I am|my |记住|[今以]后|我)",
    re.IGNORECASE,
)
# A plain comma may be a list's. It ends only what people say of themselves, and only if another clause follows.
_SAID_OF_ONESELF = re.compile(r".*\b(?:I'm|I am|I have|my)\b[^,]+(?=,(?: \S+){5})|.*我[^，,]+(?=[，,].{6})", re.I)


def own_sentences(message: str) -> Iterator[str]:
    """The person's own sentences as typed, with QUOTED for a quotation. One near a secret is dropped whole."""
    text = read_prompt(message).words[:_LONGEST_MESSAGE].replace("’", "'")
    text = said_and_pasted(mask(_SET_APART.sub("\n", text)))[0]
    text = "\n".join(line for line in text.split("\n") if not line.startswith((">", "    ", "\t")))
    text = re.sub(r"(?m)(?:^|(?<= ))(?://|/\*|# ).*", "", text)  # A comment from their code.
    text = _QUOTATION.sub(lambda found: QUOTED if _is_speech(found[0]) else found[0], text)
    if found := _MATERIAL_FOLLOWS.search(simplify(text)):
        text = text[: found.start()]
    for sentence in map(str.strip, _SENTENCE.findall(text)):
        if len(sentence) > _LONGEST_SENTENCE:
            continue
        if not (mentions_a_secret(sentence) or _ABOUT_A_SECRET.search(simplify(sentence))):
            yield sentence.lstrip("-*• ")


def lasting_parts(sentence: str) -> list[str]:
    """A sentence without what it limits to the task at hand. Such a limit outweighs an "always" or a "remember"."""
    simple = simplify(sentence)
    limit = _ONE_TASK.search(simple)
    if not limit:
        return [sentence]
    ends = [turn.start() for turn in _TURNS.finditer(simple)]
    if of_oneself := _SAID_OF_ONESELF.match(simple):
        ends.append(of_oneself.end())
    before = sentence[: max((end for end in ends if end < limit.start()), default=0)]
    goes_on = _LASTS_AGAIN.search(simple, limit.end())
    return [*filter(None, [before]), *(lasting_parts(sentence[goes_on.end() :]) if goes_on else ())]


def is_unreal(sentence: str) -> bool:
    """Whether a sentence is supposed, doubted, reported or long past."""
    return bool(_UNREAL.search(simplify(sentence)))


def _is_speech(quotation: str) -> bool:
    """Whether a quotation is somebody's speech. A name or a command in quotation marks is not."""
    inner = quotation[1:-1]
    if quotation[0] == "`":
        return bool(re.search(r"\b(?:I|we|my|our)\b|我", inner, re.IGNORECASE))
    if len(inner.split()) > 3 or "我" in inner:
        return True
    return bool(re.search(r"\b(?:I|we|my|our)\b|[^\x00-\x7f]{7}", inner, re.IGNORECASE))
