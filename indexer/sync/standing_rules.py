"""Recognises standing rules and identity. No message ever matches them, so they must stay in every prompt."""

import re

from indexer.text.chinese import simplify

_LONGEST = 500
_LONGEST_WITH_REASONS = 1500  # Of a text whose first sentence is the rule.

_HEADING = re.compile(
    r"\W*(?:(?:standing|hard|house|ground|core|general|golden|user|my|communication|important|critical|"
    r"mandatory|safety|session)\s+)?"
    r"(?:rules?|regeln|r[èe]gles|reglas|red lines|(?:on |at |session )start(?:up)?|(?:every|each) session|"
    r"instructions|orders|preferences|principles|boundaries|identity|persona|about (?:me|you|the user)|"
    r"who (?:i am|you are)|user profile)\W*$"
    r"|\W*(?:[一二三四五六七八九十\d]+\W)?(?:基本|长期|核心|重要|个人|用户|使用者|沟通)?"
    r"(?:规则|守则|原则|铁律|红线|每次(?:启动|会话|对话)时?|偏好|身[份分]|人设|关于我)\W*$"
)
_LABEL = re.compile(
    r"(?:(?:user|owner|my|your|agent)(?:'s)? )?(?:name|nickname|pronouns|time ?zone|language|role|tone|persona|rule|"
    r"allerg(?:y|ies)|姓名|名字|称呼|昵称|时区|语言|角色|身[份分]|语气|规则|过敏) ?[:：]"
)
_CLAUSE_START = r"(?:^|[.;:!—–] |, (?=always|please)| - )(?:please |also |and )?"
_ENGLISH = re.compile(
    rf"{_CLAUSE_START}(?:always|never|do not|don['’]t|avoid|under no circumstances|from now on|no emojis?)\b"
    # After a condition, and before a verb that is no statement's: "the roof always leaks" is a fact.
    r"|^(?:on|at|in|before|after|when|whenever|during|for|if|every|each)\b[^.;]{0,80}?"
    r"(?<!\bit)(?<!\bis)(?<!\bare)(?<!\bwas)(?<!\bwere)(?<!\bthey) (?:always|never) (?!\w+(?:[^s]s|ed)\b)"
    r"|^(?:(?:on|at) (?:session )?start(?:-?up)?|at the start of (?:every|each)|(?:every|each) (?:new )?session)\b"
    rf"|{_CLAUSE_START}(?:answer|reply|respond|speak|talk|write|address (?:me|the user))"
    r" (?:to me |only )?(?:in|with|as)\b"
    rf"|{_CLAUSE_START}(?:ask|confirm|check with \w+)\b.{{0,30}}\b(?:before|first)\b"
    rf"|{_CLAUSE_START}(?:be (?:concise|brief|direct|honest|terse)|keep (?:answers|replies|responses))"
    r"|\b(?:you|i|we|agent|assistant) (?:must|should (?:always|never|not))\b|\bmust (?:always|never)\b"
    r"|\b(?:call (?:me|him|her|them)|(?:my|your|user's) name is|allergic to)\b"
    r"|^(?:i am|i['’]m|you are|(?:the )?user is) (?:an?|the|called|named|based)\b"
    r"|^(?:i |he |she |they |(?:the )?(?:user|owner) )?(?:prefers?|dislikes?|hates?)\b"
)
_CHINESE = re.compile(
    r"一律|务必|绝不|绝对不|严禁|切勿|叫我|称呼我|从现在起|先问我|对.{1,8}过敏"
    r"|(?:^|[，。：:；])请?(?:永远|总是|始终|不要|不得|不准|不可以?|禁止|一定要|[你我]必须|以后都|勿|别[在再给用说发])"
    r"|[用以](?:繁体|简体)?(?:中文|英文|英语|日文)(?:回[答复覆]|沟通|交流|对话)|回[答复覆]时?(?:请|都)?(?:要|用|使用|保持)"
    r"|^每次(?:启动|会话|对话|醒来)"
    r"|^(?:我是|我叫|你是|你叫|我的名字|你的名字)|^(?:我|用户|使用者|主人)(?:比较)?(?:偏好|喜欢|不喜欢|讨厌|习惯|希望)"
)
_SHOUTED = re.compile(r"\b(?:ALWAYS|NEVER|MUST|DO NOT|DON['’]T)\b")
_ORDER = re.compile(r"\W*(?:(?:always|never|do not|don['’]t) |(?:永远|绝不|严禁|切勿|禁止|务必).)")

# Worded like an instruction. So is many a how-to, which is why these only move last.
_VERBS = (
    "use|keep|stay|hold|flag|ask|confirm|notify|tell|remind|send|skip|treat|stop|wait|warn|prefer|assume|default|"
    "make sure|remember|roll back|escalate|show|give|put|leave|ignore|cc"
)
_INSTRUCTION = re.compile(
    rf"(?:{_CLAUSE_START}|, )(?:{_VERBS}|no \w+ing)\b|\b(?:unless|only|must|should|shouldn't|forbidden|not allowed)\b"
    r"|\b(?:wants?|prefers?|likes|dislikes|hates|expects|quiet hours|units|without asking)\b"
    r"|^(?:anything|everything|whenever|every time)\b|\b(?:before|after) (?:any|every|each|you)\b"
    r"|(?:^|[，。：；])[别少请]|先问|问我|确认|必须|不能|不用|不要|记得|直接|优先|尽量|默认|预设|统一|[用写](?:中文|英文)|喜欢|习惯"
)


def is_rules_heading(heading: str) -> bool:
    return len(heading) < 60 and bool(_HEADING.match(simplify(heading.lower())))


def is_order(heading: str) -> bool:
    """Whether a heading is a rule itself, which the text below only explains."""
    return bool(_ORDER.match(simplify(heading.lower())))


def _part_to_judge(text: str) -> str:
    """All of a short text, the first sentence of a longer one, and nothing of one that is too long to be a rule."""
    if len(text) <= _LONGEST:
        return text
    return re.split(r"\n|\. |。", text[:_LONGEST])[0] if len(text) <= _LONGEST_WITH_REASONS else ""


def _plain_lines(text: str) -> list[str]:
    """The lines that say whether a text is a rule, folded and without bullets or bold."""
    lines = simplify(_part_to_judge(text).lower()).replace("**", "").replace("__", "").splitlines()
    return [re.sub(r"^\W*(?:\d+[.)]\s+)?", "", line) for line in lines]


def is_standing_rule(text: str) -> bool:
    """Whether one bullet or paragraph says who someone is or how the agent must always behave."""
    if _SHOUTED.search(re.sub(r"`[^`]*`", "", _part_to_judge(text))):
        return True
    return any(_LABEL.match(line) or _ENGLISH.search(line) or _CHINESE.search(line) for line in _plain_lines(text))


def may_be_rule(text: str) -> bool:
    """Whether one bullet or paragraph is worded like an instruction."""
    return any(map(_INSTRUCTION.search, _plain_lines(text)))
