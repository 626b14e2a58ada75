"""Recognises messages that ask nothing of memory: greetings, thanks, farewells, and a host's own pings."""

import re

from indexer.text import function_words
from indexer.text.chinese import simplify
from indexer.text.terms import fold, split_scripts

SMALL_TALK, ASSENT = "small talk", "assent"

# A message is small talk if it has one of these and nothing else but padding.
_SOCIAL = re.compile(
    r"\b(?:h+e+y+a?|hi+|hiya|hel+o+|howdy|yo|sup|wh?ass?up|greetings|salutations|aloha|hola|bonjour|ahoy|gm|gn"
    r"|(?:good ?)?(?:morning|afternoon|evening|night)(?! \w)|good ?(?:morning|afternoon|evening|night|day)"
    r"|thank(?:s|ful|you)?|thx|ty|tysm|cheers|gracias|merci|grateful|gratitude|appreciat\w+|obliged|kudos|owe you"
    r"|(?:good ?)?bye+|farewell|adios|ciao|sayonara|au revoir|cya|ttyl|so long|take care(?! of)|take it easy"
    r"|peace|later|(?:see|catch) (?:you|ya)|next time|sign(?:ing)? off|(?:gotta|got to|have to|must|need to)"
    r" (?:go|run|leave)$"
    r"|have an? (?:good|nice|great|lovely|wonderful)|(?:good|great|nice) (?:job|work)|well done"
    r"|(?:nice|good|great|glad|pleasure|pleased|fun|enjoyed|lovely|happy)\b"
    r".{0,24}\b(?:talk|chat|speak|meet|see|convers|help)\w*"
    r"|how(?:'s|'re|s| is| are| have| has| was| do| goes)? (?:you|ya|u|it|things|everything|life|your day)"
    r"(?! (?:do \w|done|know))"
    r"|what(?:'s|s| is) (?:up|new|happening|good)|(?:are )?you (?:ok|okay|alright|well|there|doing)"
    r"|lol|ha(?:ha)+|you're welcome|sorry|never ?mind|that(?:'s| is| will be) all)\b"
    r"|[你您]们?好|大家好|[嗨嘿]|哈[喽啰罗]|[早午晚]安|(?:早上|上午|中午|下午|晚上)好|^早$|在[吗不么]|好久不见|最近(?:好吗|怎么样|如何)"
    r"|谢|感[激恩]|辛苦|麻烦[你您]了|有劳|费心|再[见会]|拜拜|掰掰?|[回改明下][头天次]?[见聊]|告辞|不客气|打扰|哈哈|呵呵|保重|愉快"
)
_ASSENT_WORDS = frozenset(
    """yes yeah yep yup ok okay k sure fine right alright go ahead proceed continue carry keep going sounds
    agreed correct exactly no nope try let let's good great perfect more next first second third last""".split()
)
_PADDING = _ASSENT_WORDS.union(
    function_words.ENGLISH,
    """much many lot lots bunch ton million big nice cool awesome excellent wonderful amazing well help helped helping
    helpful assist assisted assistance answer answers answering response reply info information effort efforts support
    time day today tonight tomorrow weekend soon around away friend buddy pal mate man dude folks guys ai bot assistant
    claude codex talk talking chat chatting speak speaking conversation see seeing meet meeting feel feeling been
    hope wish want wanted know say tell got get give given giving gave made make providing provided kind truly
    sincerely oh ah wow hmm um ya u things life treating need needed always""".split(),
)
_CHINESE_PADDING = re.compile(
    "帮助|帮忙|帮了|服务|回答|解答|推荐|介绍|建议|信息|资讯|耐心|热心|非常|十分|真是|实在|万分|特别|其他|其它|别的|问题|需要|需求|"
    "明白|知道|清楚|了解|收到|记[住下]|暂时|今天|目前|以上|一切|生活|工作|周末|提供|咨询|完美|满意|不错|可以|继续|没错|麻烦|"
    "[的了吗呢吧啊呀嘛啦哦喔噢嗯恩哈哟哒咯喽嘞滴耶我你您们这那些个就是样也都很太真多好对行没有不用再先祝感棒大到里做去请啥事问要想]"
)
_AUTOMATED = re.compile(
    r"HEARTBEAT_OK|\bRead HEARTBEAT\.md|^\W*(?:(?:openclaw )?heartbeat(?: poll)?|NO_REPLY)\W*$|^\[cron:", re.I
)
_FROM_A_PERSON = re.compile(r"[?？]$|^(?:why|what|how|when)\b|\b(?:tell|show) me\b|為什麼|为什么", re.IGNORECASE)
# A question or a go-ahead beside the courtesy.
_WANTS_MORE = re.compile(
    r"\b(?:when|where|which|what|who|why|how|continue|proceed|go (?:ahead|on)|do (?:that|it|so)"
    r"|(?:next|first|second|last) one)\b"
    r"|继续|列出|[查找看]一?[下看]"
)
_REFERRING = re.compile(
    r"\b(?:it|its|that|this|those|these|same|also|else|instead|too|again|ones?)\b"
    r"|^\W*(?:and|but|so|then|yes|yeah|yep|no|nope|ok|okay|well|oh|what about|how about)\b"
    r"|[它他她这那该此其也还呢]|^\W*[对是嗯哦噢好不没有啊]"
)
_PERSON = re.compile(r"\b(?:they|them|their|he|she|him|his|her)\b", re.IGNORECASE)
_NAME = re.compile(r"[a-z,] [A-Z][a-z]")
_COURTESY = re.compile(
    r"\b(?:thank|appreciat|grateful|(?:good ?)?bye\b|farewell|see you\b|hello\b|hi there|good (?:morning|night))"
    r"|[谢感多]谢|谢[了啦你您]|感激|辛苦[了啦你您]|再见|拜拜|掰掰|[早晚]安"
)
_ASKING = re.compile(
    r"[?？]|\b(?:what|which|who|when|where|why|how|please|now|next|also|but|can|could|need|want)\b"
    r"|[吗哪几谁请]|呢\W*$|什么|多少|怎么|帮我|给我|我想|还要|告诉"
)
_LONGEST = 200


def refers_back(text: str) -> bool:
    """Whether a message leans on what was said before it."""
    said = text[-_LONGEST:]
    # In "did Ana sell her car?" the pronoun means someone in the message itself.
    person = _PERSON.search(said)
    return bool(_REFERRING.search(simplify(said.lower())) or (person and not _NAME.search(said, 0, person.start())))


def is_courtesy(text: str) -> bool:
    """Thanks, a greeting or a farewell, with some remark but no question or request."""
    said = simplify(text.lower()) if len(text) <= _LONGEST else ""
    return bool(_COURTESY.search(said)) and not (_ASKING.search(said) or _WANTS_MORE.search(said))


def is_automated(text: str) -> bool:
    return len(text) < 2000 and bool(_AUTOMATED.search(text.strip())) and not _FROM_A_PERSON.search(text.strip())


def social_kind(text: str) -> str:
    """SMALL_TALK, ASSENT for "yes, do that", or "" for a message with a subject."""
    if len(text) > _LONGEST:
        return ""
    words, runs = split_scripts(text)
    said = " ".join([*map(fold, words), *map(simplify, runs)])
    rest, social = _SOCIAL.subn(" ", said)
    words, runs = split_scripts(rest)
    if any(word.removesuffix("'s") not in _PADDING for word in words) or _CHINESE_PADDING.sub("", "".join(runs)):
        return ""
    if not said or (social and not _WANTS_MORE.search(rest)):
        return SMALL_TALK
    # Padding such as "meeting" and "tomorrow" is the subject of a message that has no courtesy for it to pad.
    return ASSENT if all(word in _ASSENT_WORDS or word in function_words.ENGLISH for word in words) else ""
