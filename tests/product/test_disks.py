"""A full disk, and folders that are missing or cannot be written."""

import shutil
import subprocess
import sys

import pytest
from helpers import BACKUPS, FULL, edit, hook, memidx, memidx_process, payload, read, tree

from indexer.config.folders import cache_folder, state_folder

# In a mount namespace of its own: moves a folder onto a small disk, fills that, and runs each command.
ON_A_FULL_DISK = """
set -e
folder=$1 root=$2 python=$3
mv "$folder" "$folder.real" && mkdir "$folder" && mount -t tmpfs -o size=2m none "$folder"
cp -a "$folder.real/." "$folder"
cat /dev/zero > "$folder/filler" 2>/dev/null || true
for command in "search kopia" "recall kopia" sync "add fact Blue"; do
    "$python" -m indexer -w "$root" $command 2>&1 && echo "== done" || echo "== failed"
done
rm "$folder/filler"
cp -a "$folder" "$folder.after"
"""
UNSHARE = ["unshare", "--mount", "--map-root-user"]


@pytest.fixture
def edited(ws, root):
    edit(root, FULL, "Restic", "Kopia")
    return tree(root)


def user_folder(root, name):
    return {"workspace": root, "state": state_folder(root).parent, "cache": cache_folder(root).parent}[name]


@pytest.mark.parametrize("full", ["workspace", "state", "cache"])
def test_a_full_disk(root, edited, full):
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare, to mount a small disk")
    folder = user_folder(root, full)
    output = subprocess.check_output(
        [*UNSHARE, "sh", "-c", ON_A_FULL_DISK, "-", folder, root, sys.executable], text=True
    )
    folder.rmdir()
    folder.with_name(f"{folder.name}.after").rename(folder)
    search, recall, sync, add, _ = (
        part.strip() for part in output.replace("== done", "done ==").replace("== failed", "failed ==").split("==")
    )
    assert all("Kopia copies" in part and part.endswith("done") for part in (search, recall))
    for part in (sync, add):
        assert "Free some disk space" in part and part.endswith("done" if full == "cache" else "failed")
    assert "unexpected" not in output.lower() and (full == "cache" or tree(root)[FULL] == edited[FULL])
    memidx(root, "add", "fact", "Blue")
    assert "Kopia" in read(root) and read(root, FULL).count("Blue") == 1
    assert not [name for name in tree(root) if "memidx-tmp" in name]


@pytest.mark.parametrize("name", ["state", "cache"])
def test_a_deleted_folder_is_made_again(root, edited, name):
    shutil.rmtree(user_folder(root, name))
    assert "Kopia" in memidx(root, "recall", "when does kopia run?").stdout
    assert memidx(root, "sync").stderr == "" and "Kopia" in read(root)


@pytest.mark.parametrize("obstacle", ["read-only", "unreadable", "a file"])
@pytest.mark.parametrize("name", ["state", "cache"])
def test_a_folder_that_cannot_be_written(ws, root, name, obstacle):
    ws.add("fact", "The van is blue.")
    edit(root, FULL, "Restic", "Kopia")
    before, folder = tree(root), user_folder(root, name)
    if obstacle == "a file":
        shutil.rmtree(folder)
        folder.touch()
    else:
        for path in [*folder.rglob("*"), folder] if obstacle == "read-only" else [folder]:
            path.chmod(0o500 if obstacle == "read-only" else 0)
    assert (
        "Kopia" in memidx_process(root, "search", "kopia").stdout and "van" in memidx_process(root, "get", "van").stdout
    )
    recalled = memidx_process(root, "recall", "when does kopia run?")
    assert "Kopia" in recalled.stdout and str(folder) in recalled.stderr
    hook("codex", stdin=payload("codex", "UserPromptSubmit", root, prompt=BACKUPS))
    synced = memidx_process(root, "sync", code=1 if name == "state" else 0)
    assert str(folder) in synced.stderr and (name == "cache" or tree(root)["MEMORY.md"] == before["MEMORY.md"])


def test_a_read_only_workspace_still_recalls(ws, root):
    edit(root, FULL, "Restic", "Kopia")
    for folder in (root, root / "memory"):
        folder.chmod(0o555)
    done = memidx_process(root, "recall", "when does kopia run?")
    assert "Kopia" in done.stdout and "not recorded" in done.stderr
    assert "MEMORY.md: Permission denied" in memidx_process(root, "sync", code=1).stderr
