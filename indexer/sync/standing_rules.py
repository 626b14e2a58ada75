"""Recognises standing rules and identity. No message ever matches them, so they must stay in every prompt."""

import re

from indexer.text.chinese import simplify

_LONGEST = 500

_HEADING = re.compile(
    r"\W*(?:(?:standing|hard|house|ground|core|general|golden|user|my|communication|important)\s+)?"
    r"(?:rules?|instructions|orders|preferences|principles|boundaries|identity|persona|about (?:me|you|the user)|"
    r"who (?:i am|you are)|user profile)\W*$"
    r"|\W*(?:[一二三四五六七八九十\d]+\W)?(?:基本|长期|核心|重要|个人|用户|使用者|沟通)?"
    r"(?:规则|守则|原则|铁律|偏好|身[份分]|人设|关于我)\W*$"
)
_LABEL = re.compile(
    r"(?:(?:user|owner|my|your|agent)(?:'s)? )?(?:name|nickname|pronouns|time ?zone|language|role|tone|persona|rule|"
    r"allerg(?:y|ies)|姓名|名字|称呼|昵称|时区|语言|角色|身[份分]|语气|规则|过敏) ?[:：]"
)
_CLAUSE_START = r"(?:^|[.;:!—–] |, (?=always|please)| - )(?:please |also |and )?"
_ENGLISH = re.compile(
    rf"{_CLAUSE_START}(?:always|never|do not|don['’]t|avoid|under no circumstances|from now on|no emojis?)\b"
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
    r"|^(?:我是|我叫|你是|你叫|我的名字|你的名字)|^(?:我|用户|使用者|主人)(?:比较)?(?:偏好|喜欢|不喜欢|讨厌|习惯|希望)"
)


# Worded like an instruction. So is many a how-to, which is why these only move last.
_VERBS = (
    "use|keep|stay|hold|flag|ask|confirm|notify|tell|remind|send|skip|treat|stop|wait|warn|prefer|assume|default|"
    "make sure|remember|roll back|escalate|show|give|put|leave|ignore|cc"
)
_INSTRUCTION = re.compile(
    rf"(?:{_CLAUSE_START}|, )(?:{_VERBS}|no \w+ing)\b|\b(?:unless|only|must|should|shouldn't|forbidden|not allowed)\b"
    r"|\b(?:wants?|prefers?|likes|dislikes|hates|expects|quiet hours|units|without asking)\b"
    r"|^(?:anything|everything|whenever|every time)\b"
    r"|(?:^|[，。：；])[别少请]|先问|问我|确认|必须|不能|不用|不要|记得|直接|优先|尽量|默认|预设|统一|[用写](?:中文|英文)|喜欢|习惯"
)


def is_rules_heading(heading: str) -> bool:
    return len(heading) < 60 and bool(_HEADING.match(simplify(heading.lower())))


def _plain_lines(text: str) -> list[str]:
    """A text's lines, folded and without bullets or bold. There are none if it is too long to be a rule."""
    if len(text) > _LONGEST:
        return []
    lines = simplify(text.lower()).replace("**", "").replace("__", "").splitlines()
    return [re.sub(r"^\W*(?:\d+[.)]\s+)?", "", line) for line in lines]


def is_standing_rule(text: str) -> bool:
    """Whether one bullet or paragraph says who someone is or how the agent must always behave."""
    return any(_LABEL.match(line) or _ENGLISH.search(line) or _CHINESE.search(line) for line in _plain_lines(text))


def may_be_rule(text: str) -> bool:
    """Whether one bullet or paragraph is worded like an instruction."""
    return any(map(_INSTRUCTION.search, _plain_lines(text)))
