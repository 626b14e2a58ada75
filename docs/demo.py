"""Plays a short conversation on a scratch copy of the example workspace. Run it with `make demo`."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent.parent

SCRIPT = [
    ("A new conversation starts with the index, not the content.", "bootstrap"),
    ("Small talk costs nothing.", "recall", "Good morning!"),
    ("A question brings the passage that answers it.", "recall", "Which port does Ollama use?"),
    ("", "observe", "Ollama runs on the mini PC under the counter, on port 11434."),
    ("A follow-up stays with the topic.", "recall", "and how long does it wait?"),
    ("", "observe", "The timeout is 30 seconds for each attempt, and it retries twice."),
    ("Simplified Chinese finds Traditional notes.", "recall", "切换到备援以后多久检查一次？"),
    ("Three turns made it the current topic.", "topic"),
    ("A change of subject is not dragged back.", "recall", "高山烏龍什麼時候訂貨？", "--explain"),
    ("", "status"),
]


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="memidx-demo-") as scratch:
        workspace = Path(scratch, "tea-shop")
        shutil.copytree(EXAMPLE / "memory", workspace / "memory", ignore=shutil.ignore_patterns("index_state.json"))
        for name in ("MEMORY.md", "MEMORY_TOPIC.md", "memidx.toml"):
            shutil.copy(EXAMPLE / name, workspace)
        private = {f"XDG_{kind}_HOME": f"{scratch}/{kind.lower()}" for kind in ("CACHE", "STATE", "CONFIG")}
        environment = {**os.environ, **private, "MEMIDX_WORKSPACE": str(workspace)}
        for remark, *arguments in SCRIPT:
            print(f"\n# {remark}" if remark else "", f"$ memidx {shlex.join(arguments)}", sep="\n", flush=True)
            subprocess.run([sys.executable, "-m", "indexer", *arguments], env=environment, check=True)


if __name__ == "__main__":
    main()
