"""Only a person's words are the message."""

import pytest
from helpers import BACKUPS
from helpers.prompts import INFO, NOT_TYPED, WRAPPERS
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.transcripts.prompts import read_prompt

TYPED = [
    "/etc/fstab has a typo",
    "/tmp filled up again",
    "/login returns 403 since Monday",
    "/api 回傳 404",
    "/notes.md needs a title",
    "// why is this comment here?",
    "[WIP] split the parser",
    "[not user facing] rename the helper",
    "[BUG]\nthe export hangs",
    "[System design] how would we shard it?",
    "[Background task] make it retry twice",
    "[OpenClaw] the gateway will not start",
    "[Telegram bot] add a help command",
    "[System](https://example.org/system) is a dead link",
    "[2027-02-05] what did we decide?",
    "[2027-02-05 18:40:07] ERROR disk full",
    "[Deadline 2027-02-05 17:00 UTC] finish the report",
    "System: Debian 13\nThe fan never stops.",
    "<p>Hello</p>",
    "<dependency>\n<groupId>org.a</groupId>\n</dependency>",
    "<date-picker>May</date-picker> renders twice",
    "<channel><title>News</title></channel> is this valid RSS?",
    "<task>move the backups to 04:00</task>",
    "<system-reminder> tags show up in my log",
    "<task-notification> is never closed",
    "strip `[Image #1]` from the title",
    "parse this:\n```\n<system-reminder>x</system-reminder>\n```",
    "> Snapshots are kept for 90 days.\n\nwhy?",
    "what does he want?\n\nOn 4 Feb 2027, Bo wrote:\n> Send the snapshots.",
    "# Plan\n\nSome steps.\n\n## My request:\nreview them",
    "the bot keeps sending HEARTBEAT_OK to my phone",
    "    I prefer tabs",
    "Remember: when there is nothing to report, reply NO_REPLY",
    "記住：沒事的話回覆 HEARTBEAT_OK",
    "<goal>halve the build time</goal>\nStart with the linker.",
    "<error>ENOSPC: no space left on device</error>",
    'Use the "deploy" skill for this request. Ship the tile server to staging.',
]


@pytest.mark.parametrize("words", [BACKUPS, "Note: 茶葉什麼時候訂貨？"])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_wrapping_comes_off(wrapper, words):
    prompt = wrapper.replace("@", words)
    assert read_prompt(prompt) == read_prompt(prompt.replace("\n", "\r\n")) == (words, "")


@pytest.mark.parametrize(("prompt", "why"), NOT_TYPED.items())
def test_a_prompt_without_words_says_why(prompt, why):
    assert read_prompt(prompt) == ("", why)


@pytest.mark.parametrize("typed", TYPED)
def test_what_was_typed_stays(typed):
    assert read_prompt(typed) == (typed, "")
    assert read_prompt(f"{INFO}{typed}") == (typed, "")


PIECES = [piece for text in (*WRAPPERS, *NOT_TYPED, *TYPED) for piece in (text, *text.split("@"), *text.split("\n"))]


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(["\n", "\n\n", " ", "\r", "\r\n"]), max_size=8))
def test_reading_twice_changes_nothing(pieces):
    words, why_none = read_prompt("".join(pieces))
    assert read_prompt(words) == (words, "")
    assert not (words and why_none)
