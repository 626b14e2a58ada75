import pytest

from indexer.sync.standing_rules import is_standing_rule


@pytest.mark.parametrize(
    "text",
    ["- Always answer in Chinese", "- **Messages:** don't ping before 05:30", "Call me Sam.", "- **Timezone:** UTC+8",
     "1. User prefers tabs", "- 不要在半夜發訊息", "- 回答时请使用简体中文", "我叫小林"],
)  # fmt: skip
def test_standing_rules_are_recognised(text):
    assert is_standing_rule(text)


@pytest.mark.parametrize(
    "text", ["- The build always takes ten minutes", "- We never found the leak", "- 昨天修好了水泵"]
)
def test_facts_are_not_rules(text):
    assert not is_standing_rule(text)
