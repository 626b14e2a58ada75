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
    r"一律|务必|绝不|绝对不|严禁|切勿|叫我|称呼我|从现在起|对.{1,8}过敏"
    r"|(?:^|[，。：:；])请?(?:永远|总是|始终|不要|不得|不准|不可以?|禁止|一定要|[你我]必须|以后都|勿)"
    r"|[用以](?:繁体|简体)?(?:中文|英文|英语|日文)(?:回[答复覆]|沟通|交流|对话)|回[答复覆]时?(?:请|都)?(?:要|用|使用|保持)"
    r"|^(?:我是|我叫|你是|你叫|我的名字|你的名字)|^(?:我|用户|使用者|主人)(?:比较)?(?:偏好|喜欢|不喜欢|讨厌|习惯|希望)"
)


def is_standing(text: str, headings: tuple[str, ...] = ()) -> bool:
    """Whether one bullet or paragraph says who someone is or how the agent must always behave."""
    if any(_HEADING.match(simplify(heading.lower())) for heading in headings):
        return True
    if len(text) > _LONGEST:
        return False
    for line in text.splitlines():
        said = re.sub(r"^\W*(?:\d+[.)]\s+)?", "", simplify(line.lower()).replace("**", "").replace("__", ""))
        if _LABEL.match(said) or _ENGLISH.search(said) or _CHINESE.search(said):
            return True
    return False
