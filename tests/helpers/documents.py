"""Random Markdown documents with few words, seeded so that each run has the same ones."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

WORDS = ["kiln", "glaze", "cone", "oven", "rye", "水泵", "貓", "檢查", "v2.1", "loom", "the", "타이어"]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)
shapes = st.sampled_from(
    ["{}", "{}.", "- {}", "- {}", "  - {}", "1. {}", "> {}", "    {}", "# {}", "## {}", "## {}", "### {}", "##{}",
     "| {} | x |", "| {} | x |\n|---|---|", "```", "```sh", "~~~", "---", "===", "§", "", "", "", "<div>",
     "<!-- {} -->", "<!--", "-->", "[{}]: http://e.org", "- Never {}", "- [{}](memory/a.md)", "{}\x0c\u2028{}",
     "- {} HEARTBEAT_OK", "{} " * 60]
)  # fmt: skip
lines = st.builds(lambda shape, phrase: shape.replace("{}", phrase), shapes, phrases)
documents = st.builds(lambda found, end: end.join(found), st.lists(lines, max_size=40), st.sampled_from(["\n", "\r\n"]))


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
