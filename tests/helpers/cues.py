"""Short ways to give cues and to look for them, and a program that plays the user's model."""

import json
import sys

from helpers import read, write

CUES = "memory/index_cues.jsonl"

# It keeps each request, and gives every passage a cue made of its id. A file named "plan" lists what it does instead,
# request by request.
_MODEL = """
import json, os, pathlib, sys
here = pathlib.Path(__file__).parent
request = sys.stdin.read()
number = len(list(here.glob("request-*")))
(here / f"request-{number}").write_text(request)
(here / "hooks").write_text(os.environ.get("MEMIDX_HOOKS", "") + " " + os.getcwd())
ids = [json.loads(line)["id"] for line in request.splitlines() if line.startswith('{"id"')]
plan = json.loads((here / "plan").read_text())
if number < len(plan) and plan[number]:
    exec(plan[number])
else:
    for name in ids:
        print(json.dumps({"id": name, "cues": ["about " + name, "zephyr"]}))
"""


def cue(ws, topic, *cues):
    """Give the first block of a topic these cues."""
    return ws.add_cues([{"id": ws.show(topic)[0].id, "cues": list(cues)}])


def found_by(ws, words):
    return [hit.topic for hit in ws.search(words)]


def pending_topics(ws):
    return [passage.topic for passage in ws.pending_cues(1000).passages]


def in_git(root):
    """The text of the file of cues that git gets."""
    return read(root, CUES) if (root / CUES).exists() else ""


def set_up_model(home, *plan):
    """Make the program known as "mine". Returns what lists its requests so far."""
    folder = home / "model"
    command = json.dumps([sys.executable, "-S", str(folder / "model.py")])
    write(folder, {"model.py": _MODEL, "plan": json.dumps(plan)})
    write(home, {".config/memidx/config.toml": f"cue_commands.mine = {command}\n"})
    return lambda: [path.read_text() for path in sorted(folder.glob("request-*"))]
