"""Records a workspace in which every H2 was a topic. It needs version 0.1.0 on the path:

python tests/releases/record_topics.py
"""

import os
import shutil
import tempfile
from pathlib import Path

import indexer
from indexer import Workspace, clock
from indexer.config.folders import state_folder

NOW = 1_798_189_200.0
FOLDER = Path(__file__).parent / "topics-of-0.1.0"
FILES = {
    "memory/MEMORY_FULL.md": "# Full memory\n\n## Backups\n\nRestic copies the database to the NAS at 02:30.\n",
    "memory/2026-11-01.md": "# Roof leak\n\n## Roofer\n\nOdell replaces the flashing above the skylight.\n",
    "memory/2026-11-02.md": "# Lisbon trip\n\n## Hotel\n\nThe pension in Alfama has a terrace.\n",
    "memory/2026-11-03.md": "## 09:15 Van\n\nThe van got new tyres from the garage.\n",
    "memory/2026-11-04.md": "# 印表機卡紙\n\n## 結論\n\n更換進紙滾輪之後恢復正常。\n",
}


def live_a_little(root):
    ws = Workspace.init(root)
    ws.recall("which tyres did the van get from the garage?", session="a")
    for _ in range(4):
        ws.recall("when does restic copy the database?", session="b")
    ws.pin("Roofer")
    ws.apply_review([proposal.id for proposal in ws.review().proposals if proposal.topic in ("Hotel", "結論")])


def main():
    if indexer.__version__ != "0.1.0" or hasattr(Workspace, "mute"):
        raise SystemExit("Check out version 0.1.0 and put it on PYTHONPATH.")
    ticks = iter(range(1_000_000))
    clock.now = lambda: NOW + next(ticks) / 1000
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({f"XDG_{kind}_HOME": f"{scratch}/{kind}" for kind in ("STATE", "CACHE", "CONFIG")})
        root = Path(os.path.realpath(scratch), "workspace")
        for name, text in FILES.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8")
        live_a_little(root)
        shutil.copytree(root, FOLDER / "workspace", ignore=shutil.ignore_patterns(".gitignore", ".gitattributes"))
        shutil.copytree(state_folder(root), FOLDER / "state", ignore=shutil.ignore_patterns("*.lock", "displaced"))


if __name__ == "__main__":
    main()
