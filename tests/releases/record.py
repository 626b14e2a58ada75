"""Records what this release stores and offers, for every later one to be tested against. Run it once a release:

python tests/releases/record.py
"""

import asyncio
import dataclasses
import inspect
import json
import os
import shutil
import tempfile
from pathlib import Path

import click

import indexer
from indexer import Workspace, cli, clock, places
from indexer.config.folders import state_folder
from indexer.config.settings import Settings
from indexer.host_rows import ROWS
from indexer.hosts.mcp_server import build_server

NOW = 1_798_189_200.0
FILES = {
    "MEMORY.md": "# Memory\n\n- Always answer in Chinese.\n\n## Oven\n\n"
    + "".join(f"- Deck {n} of the oven is calibrated in week {n + 10}.\n" for n in range(1, 9)),
    "memory/MEMORY_FULL.md": "# Full memory\n\n## Backups\n\nRestic copies the database to the NAS at 02:30.\n\n"
    "## 茶葉進貨\n\n高山烏龍每年四月向阿里山的茶園訂貨。\n\n## Greenhouse\n\nIrrigation valve 3 sticks open.\n",
    "memory/2026-11-03.md": "# 2026-11-03\n\n## Van\n\nThe van got new tyres.\n",
    "memory/diary.md": "---\nprivate: true\n---\nThe wombat is a secret.\n",
    "api.toml": "[server]\nport = 8080\n",
    "memidx.toml": 'layout = "standard"\ninline_chars = 200\n',
}
QUERIES = ("restic database", "乌龙订货", "oven deck", "tyres", "irrigation valve", "vitest", "wombat", "cursor")
# Scores and the wording of reasons may change between releases.
FREE_TO_CHANGE = ("score", "why", "label", "caveat", "detail")


def live_a_little(root):
    ws = Workspace.init(root)
    jest = ws.add("fact", "Team uses Jest", tags="code.testing")
    ws.correct(jest.id, "Team uses Vitest", "Switched in May")
    ws.add("preference", "Prefers short answers <3\nand --> arrows", "inferred", context="in chat")
    ws.add("fact", "Team uses Mocha", imported_from="Dana's wiki")
    ws.add("fact", "The API listens on 8080", rests_on="api.toml:2")
    ws.forget(ws.add("fact", "The spare key is under the mat").id)
    pages = {"https://example.org/q3": "Q3 revenue was 41M", "https://example.net/f": "The filing shows 41M for Q3"}
    cited = [ws.stage("evidence", text, url=url, kind="report").id for url, text in pages.items()]
    ws.verify(ws.stage("claim", "Revenue in Q3 was 41M", cites=cited).id)
    ws.fork("api", "ui", reason="Two agents")
    Workspace(root, branch="api").add("fact", "The API pages by cursor")
    ws.merge("api", into="main", reason="It is done")
    ws.get("vitest")
    for _ in range(4):
        ws.recall("when does restic copy the database?", session="a")
    ws.pin("茶葉進貨")
    ws.apply_review([next(p.id for p in ws.review().proposals if p.topic == "Greenhouse")])
    ws.add_cues([{"id": ws.search("tyres", 1)[0].id, "cues": ["wheels", "輪胎"]}])
    ws.mute("Van")
    ws.add("fact", "User is allergic to sesame")
    ws.stage("summary", "Still to be verified", session="b", cites=cited)
    ws.add("event", "The shop was repainted", happened="2026-10-01")


def plain(value):
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {name: plain(inner) for name, inner in value.items() if name not in FREE_TO_CHANGE}
    return [plain(inner) for inner in value] if isinstance(value, list) else value


def answers(root):
    """Reads only."""
    ws = Workspace(root)
    status = ws.status()
    return plain(
        {
            "search": {query: ws.search(query, 1) for query in QUERIES},
            "entries": ws.list_entries(retired=True),
            "on ui": [entry.id for entry in Workspace(root, branch="ui").list_entries()],
            "timeline": [event.id for event in ws.timeline().events],
            "faults": ws.check_timeline(),
            "audit": ws.audit(),
            "topic": ws.topic(),
            "turns": {"shares": status.shares, "coldest": status.coldest},
            "pinned": ws.pin(),
            "cues": [one.cues for one in ws.cues("Van")],
            "staged": ws.staged(session="b"),
            "undo": ws.undo_history(),
        }
    )


def surface(root):
    """A line for each thing that a program may use. Those that must keep their place say where it is."""

    def commands(group, above):
        for name, command in group.commands.items():
            yield f"{above} {name}"
            arguments = [one for one in command.params if isinstance(one, click.Argument)]
            yield from (f"{above} {name} argument {place}" for place in range(len(arguments)))
            options = (one for one in command.params if isinstance(one, click.Option) and not one.hidden)
            yield from (f"{above} {name} {flag}" for option in options for flag in option.opts)
            yield from commands(command, f"{above} {name}") if isinstance(command, click.Group) else ()

    def methods(kind):
        for name, member in inspect.getmembers(kind):
            if not name.startswith("_") or (name, kind) == ("__init__", Workspace):
                yield f"{kind.__name__}.{name}"
                for place, one in enumerate(inspect.signature(member).parameters.values() if callable(member) else ()):
                    where = "" if one.kind in (one.KEYWORD_ONLY, one.VAR_KEYWORD) else f" at {place}"
                    if one.name != "self":
                        yield f"{kind.__name__}.{name}({one.name}{where})"

    ws = Workspace(root)
    yield from (f"memidx {flag}" for option in cli.memidx.params for flag in option.opts)
    yield from commands(cli.memidx, "memidx")
    yield from (f"indexer.{name}" for name in indexer.__all__)
    yield from (*methods(Workspace), *methods(type(ws.cache)))
    for kind in filter(dataclasses.is_dataclass, (getattr(indexer, name) for name in indexer.__all__)):
        yield from (f"{kind.__name__}.{field.name}" for field in dataclasses.fields(kind))
    for tool in asyncio.run(build_server(ws).list_tools()):
        yield from (f"mcp {tool.name}", *(f"mcp {tool.name} {name}" for name in tool.input_schema["properties"]))
    yield from (f"memidx-hook {word}" for word in (*ROWS, places.BY_SETUP, places.BY_PLUGIN))
    yield from (f"setting {field.name}" for field in dataclasses.fields(Settings))


def main():
    release, ticks = Path(__file__).parent / indexer.__version__, iter(range(1_000_000))
    clock.now = lambda: NOW + next(ticks) / 1000
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("STATE", "CACHE", "CONFIG")})
        root = Path(os.path.realpath(scratch), "workspace")
        for name, text in FILES.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8")
        live_a_little(root)
        release.mkdir()
        # These two would act on this repository.
        shutil.copytree(root, release / "workspace", ignore=shutil.ignore_patterns(".gitignore", ".gitattributes"))
        # These hold paths of this machine: displaced files, which matter only while they are open, and its place.
        of_this_machine = shutil.ignore_patterns("*.lock", "displaced", "whereabouts")
        shutil.copytree(state_folder(root), release / "state", ignore=of_this_machine)
        for name, value in {"answers.json": answers(root), "export.json": Workspace(root).export()}.items():
            (release / name).write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", "utf-8")
        (release / "surface.txt").write_text("\n".join(surface(root)) + "\n", "utf-8")


if __name__ == "__main__":
    main()
