"""Lessons as projects really write them: the error in one place, what to do in another, and much that is no lesson."""

import pytest
from helpers import commit, git, write
from helpers.work import Session, quoted

from indexer.text.size import estimate_tokens

PITFALL = """# The kiln controller does not link

## Symptom

```
$ make firmware
ld: region FLASH overflowed by 212 bytes
make: *** [firmware] Error 1
```

## Root cause

`make firmware` must not keep the debug strings, and does.

## Fix

Strip them:

```sh
make firmware STRIP=1
```

## Related

- Never confuse this with `boot/Loader.c`.
"""
RUNBOOK = """# Runbook

## Gateway

### Error: certificate has expired

Run `scripts/renew.sh`, and then restart nginx.

## Schema

When alembic says "Multiple head revisions are present", do this:

```sh
alembic merge heads
```

## Infrastructure

If terraform fails with "Error acquiring the state lock":

1. Ask whether someone is applying.
2. Only then unlock it.

The state is in a bucket.

## Queue

- Symptom: "consumer group is rebalancing"
- Fix: raise the poll interval.
- Symptom: "offset out of range for partition"
- Fix: reset to the earliest.

## 資料庫

- 出現「資料庫連線逾時」時，先連上公司網路。

## Habits

- `docker compose down -v` also wipes the pairing keys, and those take a whole day to issue again.
- Always use `npm ci --ignore-scripts`, never a bare `npm install`.

## Done

- Never again: `billing/Ledger.kt` was rewritten.
"""


@pytest.fixture
def session(adopt):
    return Session(adopt({"MEMORY.md": "# Memory\n", "memory/link.md": PITFALL, "memory/runbook.md": RUNBOOK}))


@pytest.mark.parametrize(
    ("error", "wanted", "unwanted"),
    [
        ("ld: region FLASH overflowed by 96 bytes", "STRIP=1", "debug strings"),
        ("curl: (60) certificate has expired", "renew.sh", "alembic"),
        ("FAILED: Multiple head revisions are present", "alembic merge heads", "terraform"),
        ("Error: Error acquiring the state lock", "Only then unlock it", "bucket"),
        ("KafkaError: offset out of range for partition 3", "earliest", "poll"),
        ("RuntimeError: 资料库连线逾时", "公司網路", "docker"),
        ("\x1b[31mMultiple head\x1b[0m \x1b[1mrevisions are present\x1b[0m", "alembic merge heads", "terraform"),
    ],
)
def test_an_error_brings_what_to_do(session, error, wanted, unwanted):
    added = session.fail("./go", error)
    assert wanted in added and unwanted not in added
    assert session.fail("./go", error) == ""


def test_the_cause_may_be_printed_before_the_line_that_says_it_failed(session):
    assert "STRIP=1" in session.run("./go | tail", "ld: region FLASH overflowed by 9 bytes\n\nBuild failed.")


@pytest.mark.parametrize("script", ["cat > a.tf <<'EOF'\nit's {\nEOF\n./go", "# let's try\n./go"])
def test_a_command_counts_after_a_here_document_or_a_comment(session, script):
    assert "unlock" in session.fail(script, "Error acquiring the state lock")


def test_what_only_shares_names_with_a_call_stays_away(session):
    assert session.fail("./go", "main.c:3: expected a semicolon\nmake: *** [all] Error 1") == ""
    assert session.run("make firmware") == session.run("docker compose up -d") == ""
    assert session.use("Read", "billing/Ledger.kt") == session.use("Read", "boot/Loader.c") == ""
    assert "pairing keys" in session.run("docker compose down -v") and "Always" in session.run("npm ci")


def test_a_long_fix_is_cut_and_says_where_the_rest_is(session, root):
    steps = "".join(f"{n}. Turn the valve that is marked with the number {n} by a quarter.\n" for n in range(1, 15))
    write(root, {"memory/boiler.md": f'# Boiler\n\nOn "manifold pressure spike detected", do this:\n\n{steps}'})
    added = session.fail("./go", "fatal: manifold pressure spike detected")
    assert "number 1 " in added and "(excerpt)" in added and "boiler.md:3-18" in added and estimate_tokens(added) <= 200


def test_all_of_a_note_with_paths_comes_after_the_rule_on_the_very_file(session, root):
    rules = [f"- Screens follow the layout rule that is numbered {n} in the style guide." for n in range(20)]
    note = '---\npaths: ["web/**/*.ts"]\n---\n# Screens\n\n' + "\n".join(rules)
    write(root, {"memory/ui.md": note, "memory/api.md": "# Client\n\nNever edit `web/api/client.ts` by hand.\n"})
    first = quoted(session.use("Edit", "web/api/client.ts"))
    later = [line for n in range(8) for line in quoted(session.use("Edit", f"web/{n}.ts"))]
    assert "by hand" in first[0] and sorted(first[1:] + later) == sorted(rules)


def test_a_file_of_another_repository_is_not_this_projects(session, root, tmp_path):
    write(root, {"memory/ui.md": '---\npaths: ["**/*.ts"]\n---\n# Screens\n\nColours come from tokens.\n'})
    write(tmp_path, {"other/web/a.ts": ""})
    commit(root)
    commit(tmp_path / "other")
    git(root, "worktree", "add", tmp_path / "feature")
    session.say("restyle the glaze calculator")
    assert session.use("Edit", tmp_path / "other/web/a.ts") == ""
    assert "tokens" in session.use("Edit", tmp_path / "feature/web/b.ts")
    assert Session(session.ws, "two").start().endswith("Changed: web/b.ts")


@pytest.mark.parametrize("code", ["``", "` `", "` docker`", "`docker -`", "`docker <x>`", "`docker =`", "`\u0301`"])
def test_odd_code_in_a_lesson_is_no_fault(session, root, code):
    write(root, {"memory/odd.md": f"# Odd\n\nNever run `docker system prune` or {code} on the build machine.\n"})
    assert "build machine" in session.run("docker system prune")


@pytest.mark.parametrize("order", [1, -1])
def test_an_error_does_not_get_its_neighbours_fix(session, root, order):
    parts = [
        "### GlazeLockError\n\nNobody knows yet.\n",
        "### KilnDiskError\n\nIt is full.\n\n### Fix\n\nDrop the cache.\n",
    ]
    write(root, {"memory/kiln.md": "# Kiln\n\n## Trouble\n\n" + "\n".join(parts[::order])})
    assert quoted(session.fail("./go", "GlazeLockError: no")) == ["Nobody knows yet."]
    assert quoted(session.fail("./go", "KilnDiskError: no")) == ["Drop the cache."]
