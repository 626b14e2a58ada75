"""Loads the templates and phrases that memidx writes for a user, in each language."""

import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "zh-Hant", "zh-Hans")

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the folder inside the package; a checkout has it beside the package.
FOLDER = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


@cache
def template(language: str, name: str) -> str:
    return (FOLDER / language / name).read_text("utf-8")


@cache
def phrases(language: str) -> dict[str, str]:
    return tomllib.loads(template(language, "phrases.toml"))


@cache
def review_phrases(language: str) -> dict[str, str]:
    return tomllib.loads(template(language, "review.toml"))
