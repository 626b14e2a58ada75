"""The languages that a user types, and so the ones that cues are asked for in."""

from collections import Counter
from collections.abc import Iterable

from indexer.review.turn_log import LoggedTurn
from indexer.search.view import View
from indexer.text.chinese import simplify
from indexer.text.european import language_of_message
from indexer.text.focus import said_and_pasted
from indexer.text.frequency import language_of
from indexer.text.terms import split_scripts

_NAMES = {
    "en": "English",
    "zh-Hans": "Simplified Chinese",
    "zh-Hant": "Traditional Chinese",
    "de": "German",
    "es": "Spanish",
    "fr": "French",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "nl": "Dutch",
    "pt": "Portuguese",
    "ru": "Russian",
    "sv": "Swedish",
}
_TEXTS_READ = 200
_ENOUGH_MESSAGES = 10
_LEAST_SHARE = 0.15
_MOST_LANGUAGES = 3
_TRADITIONAL_SHARE = 0.05  # Of the characters. About a quarter differ between the scripts.


def named(languages: Iterable[str]) -> list[str]:
    """Languages as the user gave them, with a code such as zh-Hant spelled out."""
    by_code = {code.lower(): name for code, name in _NAMES.items()}
    given = (" ".join(name.split()) for names in languages for name in names.split(","))
    return list(dict.fromkeys(by_code.get(name.lower(), name) for name in given if name))


def languages_typed(turns: list[LoggedTurn], view: View, of_workspace: str) -> list[str]:
    """The languages of the logged messages. While those are few, the notes' and the workspace's count too."""
    messages = [said_and_pasted(turn.text)[0] for turn in turns[-_TEXTS_READ:] if turn.text]
    codes = _languages_in(messages)
    if len(messages) < _ENOUGH_MESSAGES:
        numbers = sorted(view.live, key=view.tie_break)
        codes += _languages_in(view.document(number).body for number in numbers[:: 1 + len(numbers) // _TEXTS_READ])
        is_known = any(code[:2] == of_workspace[:2] for code in codes)
        if of_workspace != "en" and not is_known:  # English is only the default.
            codes.append(of_workspace)
    return named(codes or [of_workspace])[:_MOST_LANGUAGES]


def _languages_in(texts: Iterable[str]) -> list[str]:
    counts: Counter[str] = Counter()
    chinese = ""
    for words, runs in map(split_scripts, texts):
        unspaced = "".join(runs)
        if len(unspaced) > len(words):
            scripts = set(map(language_of, unspaced))
            code = next((code for code in ("ja", "ko") if code in scripts), "zh")
            chinese += unspaced if code == "zh" else ""
            counts[code] += 1
        elif words:
            counts[language_of_message(words)] += 1
    traditional = sum(written != folded for written, folded in zip(chinese, simplify(chinese), strict=True))
    script = "zh-Hant" if traditional > _TRADITIONAL_SHARE * len(chinese) else "zh-Hans"
    common = [code for code, count in counts.most_common() if count >= _LEAST_SHARE * counts.total()]
    return [script if code == "zh" else code for code in common]
