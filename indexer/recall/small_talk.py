"""Recognises messages that ask nothing of memory: greetings, thanks and farewells."""

import re

from indexer.text import function_words
from indexer.text.chinese import simplify
from indexer.text.terms import fold, split_scripts

SMALL_TALK, ASSENT = "small talk", "assent"

# A message is small talk if it has one of these and nothing else but padding.
_SOCIAL = re.compile(
    r"\b(?:h+e+y+a?|hi+|hiya|hel+o+|howdy|yo|sup|wh?ass?up|gm|gn"
    r"|(?:good ?)?(?:morning|afternoon|evening|night)(?! \w)|good ?(?:morning|afternoon|evening|night|day)"
    r"|thank(?:s|ful|you)?|thx|ty|tysm|cheers|grateful|appreciat\w+"
    r"|(?:good ?)?bye+|cya|ttyl|take care(?! of)"
    r"|later|(?:see|catch) (?:you|ya)|next time|sign(?:ing)? off|(?:gotta|got to|have to|must|need to)"
    r" (?:go|run|leave)$"
    r"|have an? (?:good|nice|great|lovely|wonderful)|(?:good|great|nice) (?:job|work)|well done"
    r"|(?:nice|good|great|glad|pleasure|pleased|fun|enjoyed|lovely|happy)\b"
    r".{0,24}\b(?:talk|chat|speak|meet|see|convers|help)\w*"
    r"|how(?:'s|'re|s| is| are| have| has| was| do| goes)? (?:you|ya|u|it|things|everything|your day)"
    r"(?! (?:do \w|done|know))"
    r"|what(?:'s|s| is) (?:up|new|happening|good)|(?:are )?you (?:ok|okay|alright|well|there|doing)"
    r"|lol|ha(?:ha)+|you're welcome|sorry|never ?mind|that(?:'s| is| will be) all)\b"
    r"|[你您]们?好|大家好|[嗨嘿]|哈[喽啰罗]|[早午晚]安|(?:早上|上午|中午|下午|晚上)好|^早$|在[吗不么]|好久不见|最近(?:好吗|怎么样|如何)"
    r"|谢|感[激恩]|辛苦|麻烦[你您]了|再[见会]|拜拜|掰掰?|[回改明下][头天次]?[见聊]|不客气|打扰|哈哈|呵呵|保重"
)
_ASSENT_WORDS = frozenset(
    """yes yeah yep yup ok okay k sure fine right alright go ahead proceed continue carry keep going sounds
    agreed correct exactly no nope try let let's good great perfect more next first second third last""".split()
)
_PADDING = _ASSENT_WORDS.union(
    function_words.ENGLISH,
    """much many lot lots bunch ton million big nice cool awesome excellent wonderful amazing well help helped helping
    helpful answer answers info
    time day today tonight tomorrow weekend soon around away friend buddy mate man guys
    claude codex talk talking chat chatting speak speaking conversation see seeing meet meeting feel feeling been
    hope wish want wanted know say tell got get made make oh ah wow hmm um ya u things need needed""".split(),
)
_CHINESE_PADDING = re.compile(
    "帮助|帮忙|帮了|回答|建议|非常|十分|真是|其他|其它|别的|问题|需要|"
    "明白|知道|清楚|了解|收到|记[住下]|暂时|今天|目前|完美|不错|可以|继续|没错|麻烦|"
    "[的了吗呢吧啊呀嘛啦哦喔噢嗯恩哈哟哒咯喽嘞滴耶我你您们这那些个就是样也都很太真多好对行没有不用再先祝感棒大到里做去请啥事问要想]"
)
# A question or a go-ahead beside the courtesy.
_WANTS_MORE = re.compile(
    r"\b(?:when|where|which|what|who|why|how|continue|proceed|go (?:ahead|on)|do (?:that|it|so)"
    r"|(?:next|first|second|last) one)\b"
    r"|继续|列出|[查找看]一?[下看]"
)
_COURTESY = re.compile(
    r"\b(?:thank|appreciat|grateful|(?:good ?)?bye\b|see you\b|hello\b|hi there|good (?:morning|night))"
    r"|[谢感多]谢|谢[了啦你您]|感激|辛苦[了啦你您]|再见|拜拜|掰掰|[早晚]安"
)
_ASKING = re.compile(
    r"[?？]|\b(?:what|which|who|when|where|why|how|please|now|next|also|but|can|could|need|want)\b"
    r"|[吗哪几谁请]|呢\W*$|什么|多少|怎么|帮我|给我|我想|还要|告诉"
)
_LONGEST = 200


def has_courtesy(text: str) -> bool:
    return bool(_COURTESY.search(simplify(text.lower())))


def is_courtesy(text: str) -> bool:
    """Whether a message is thanks, a greeting or a farewell, with some remark but no question or request."""
    said = simplify(text.lower()) if len(text) <= _LONGEST else ""
    return bool(_COURTESY.search(said)) and not (_ASKING.search(said) or _WANTS_MORE.search(said))


def social_kind(text: str) -> str:
    """What a message without a subject is: SMALL_TALK, or ASSENT for "yes, do that". "" if it has a subject."""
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
