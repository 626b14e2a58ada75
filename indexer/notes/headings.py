"""Tells headings that name a subject from those that only give a note its shape, such as Status or 結論."""

import re
from functools import lru_cache

from indexer.notes.model import is_bare_date, without_dates
from indexer.text.calendar_words import MONTHS, SHORT_MONTHS, WEEKDAYS
from indexer.text.chinese import simplify
from indexer.text.terms import fold


def _phrases(spaced: str, unspaced: str) -> re.Pattern[str]:
    """A pattern for a run of these words and fillers. They are folded: in lower case, unaccented and Simplified."""

    def any_of(spaced: str, unspaced: str) -> str:
        words, chinese = (sorted(listed.split(), key=len, reverse=True) for listed in (spaced, unspaced))
        return rf"(?:(?:{'|'.join(words)})s?\b *+|(?:{'|'.join(chinese)}) *+)"

    word, filler = any_of(spaced, unspaced), any_of(_FILLERS, _CHINESE_FILLERS)
    return re.compile(f"(?>{filler}*){word}(?>(?:{word}|{filler})*)")


_FILLERS = "and the a of for to my our s key main current important additional further final quick more und et y"
_CHINESE_FILLERS = "与 和 及 的 重要 主要 目前 当前 相关 一般 最终"

# The parts of any note, and the drawers for what fits nowhere.
_SHAPE = """
    status background context overview summary introduction intro detail description conclusion result outcome finding
    note general misc miscellaneous other various random info information update reference appendix tl dr untitled
    notizen notiz hintergrund zusammenfassung fazit ergebnis ergebnisse sonstiges
    contexte statut resultat remarque nota contexto resumen estado conclusao resultado otro outro vario
"""
_CHINESE_SHAPE = """
    状态 状况 现况 现状 背景 概述 概要 摘要 简介 总结 小结 细节 详情 说明 结论 结果
    笔记 备注 杂记 杂项 其他 其它 补充 参考 附录
"""

# These sort a day's or a meeting's notes. In a file that is kept up, Decisions or Lessons is a subject.
_KINDS = """
    today today's todays tomorrow yesterday day morning afternoon evening night late early am pm
    session conversation chat log entry activity activities event timeline work progress highlight recap reflection
    todo do task action item next step follow up followup plan pending open done completed complete ongoing blocker
    decision decided made agreed discussion question issue problem option goal idea thought observation insight
    lesson learned learnt learning takeaway what happened we i did went well root cause fix fixe solution resolution
    symptom investigation analysis change file changed modified technical
    stand resume divers
    heute aufgaben entscheidungen erledigt offen nachste schritte aujourd'hui tache faire hoy tarea pendiente
"""
_CHINESE_KINDS = """
    今日 今天 本日 明天 明日 早上 上午 中午 下午 晚上 晚间 凌晨 深夜
    对话 会话 记录 纪录 事件 事项 活动 工作 进度 进展 重点 回顾 反思 心得
    待办 任务 行动 下一步 后续 计划 完成 已完成 进行中 决定 决策 讨论 问题 目标 想法 观察 发现 教训 经验 学到 学习 收获
    根因 原因 处理 解决 方案 修复 症状 调查 分析 过程 经过 更新 变更
"""
_SHAPE_HEADING = _phrases(_SHAPE, _CHINESE_SHAPE)
_DAY_HEADING = _phrases(_SHAPE + _KINDS, f"{_CHINESE_SHAPE} {_CHINESE_KINDS}")
_DIARY = re.compile(r"\b(?:daily|journal|diary|memory|memories|tagebuch|tages\w+|diario)\b|日志|日记|日报|每日|记忆")
_OF_MEMORY_FILES = ("long", "term", "full", "md", "project", "agent")
_LONGEST_CHINESE_NAME = 3

_MONTH = "|".join([*MONTHS, *SHORT_MONTHS])
_ZONE = r"(?: ?(?:UTC|GMT)(?:[+-]\d+)?| (?:[A-Z]{1,2}[SDE]T|[A-Z]T)\b)?"
_TIME = rf"(?<![\d:.])\d\d?[:：]\d\d(?::\d\d)?(?: ?(?i:[ap]m)\b)?{_ZONE}"
# A time stands first, last or apart. "John 3:16" and "16:10 screens" in mid-sentence are none.
_PLACE_OF_A_TIME = r"(?<![^\W\d] )|(?<=\bat )|(?=\d\d[:：]\d\d[\d:]*(?:\W*$| ?[A-Z]{2,4}\b))|(?=[\d:]+ ?(?i:[ap]m)\b)"
_WHEN = re.compile(
    rf"(?:{_PLACE_OF_A_TIME})[~@]?{_TIME}"
    rf"|\b\d\d? ?(?i:[ap]m)\b{_ZONE}"
    rf"|(?i:\b(?:{_MONTH})\.? \d\d?(?:st|nd|rd|th)?\b|\b\d\d? (?:{_MONTH})\b)|\d\d? ?月 ?\d\d? ?[日號号]"
)
_WEEKDAY = re.compile(
    rf"(?i:\b(?:{'|'.join(filter(str.isascii, WEEKDAYS))})\b)|(?:星期|[週周])[一二三四五六日天]"
    r"|^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b(?!\s\w)|(?<=[,(] |\W\()(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b(?!\s\w)"
)
_NUMBERING = re.compile(r"^(?:\d{1,2}[.)、](?!\d)|[一二三四五六七八九十]+、)")
_INSTALMENT = re.compile(
    r"(?:(?<=\w) again|\W+(?:continued|cont'?d|cont|follow-?up|update|(?:part|day|round|run) \d+)|\s\(\d\)"
    r"|\W*[後后][續续]|\W+[續续])\W*$",
    re.IGNORECASE,
)
_EMPTY_BRACKETS = re.compile(r"[(（\[【][\s,~–—-]*[)）\]】]")
_LOOSE_ENDS = re.compile(r"^[^\w(\[【「“\"'.~/]+|(?:[\s,:：，|·@—–-]|\b(?:at|on|for)$)+$")


def _folded(heading: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+(?:'[a-z]+)?", simplify(fold(heading.replace("’", "'")))))


@lru_cache(maxsize=4096)
def subject_of(heading: str) -> str:
    """A heading without what changes from one day to the next: dates, times, numbering and "continued"."""
    subject = _WHEN.sub("", without_dates(heading))
    if subject != heading:
        subject = _WEEKDAY.sub("", subject)
    subject = _LOOSE_ENDS.sub("", " ".join(_EMPTY_BRACKETS.sub("", subject).split()))
    return _LOOSE_ENDS.sub("", _INSTALMENT.sub("", _NUMBERING.sub("", subject)))


@lru_cache(maxsize=4096)
def is_shape(heading: str) -> bool:
    """Whether a heading could stand in a note on any subject."""
    subject = _NUMBERING.sub("", subject_of(heading))
    if not any(map(str.isalnum, subject)):
        return not is_bare_date(heading)
    return not any(map(str.isdigit, subject)) and bool(_SHAPE_HEADING.fullmatch(_folded(subject)))


@lru_cache(maxsize=4096)
def is_about_any_day(heading: str) -> bool:
    """Whether a heading in a dated note names no subject."""
    words = _folded(_WEEKDAY.sub("", subject_of(heading)))
    is_numbered_thing = re.search(r"\d{2}|[\d#]\W?\d|(?i:issue|task) \d", subject_of(heading))  # Such as "Issue 412".
    return not words or is_bare_date(heading) or (not is_numbered_thing and bool(_DAY_HEADING.fullmatch(words)))


def is_diary_title(title: str) -> bool:
    """Whether a file's title says only what kind of file it is."""
    words = _folded(subject_of(title))
    rest = _DIARY.sub("", words).strip()
    # What is left of "Mabel's daily log" is its author, but "Memory leak in the parser" is a subject.
    return is_about_any_day(title) or (rest != words and _has_at_most_a_name(rest))


def _has_at_most_a_name(words: str) -> bool:
    telling = [word for word in words.split() if not _DAY_HEADING.fullmatch(word) and word not in _OF_MEMORY_FILES]
    if len(telling) != 1:
        return not telling
    (word,) = telling
    if not word.isascii():
        return len(word) <= _LONGEST_CHINESE_NAME
    return word.endswith("'s") or bool(re.search(r"\b(?:log|notes)\b", words))
