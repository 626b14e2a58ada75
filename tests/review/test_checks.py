"""What the review finds in the notes themselves, and how it mends that."""

import json
import re
import shutil

import pytest
from helpers import FIVE_TOPICS, FULL, commit, edit, everything_under, git, memidx, read, tree, write
from helpers.turns import talk

from indexer import MemidxError
from indexer.notes.named_files import named_files
from indexer.review.checks.deadlines import deadline_in


def only(ws, action):
    (proposal,) = (proposal for proposal in ws.review().proposals if proposal.action == action)
    return proposal


def actions(ws):
    return [proposal.action for proposal in ws.review().proposals]


def notes(root):
    return {path: data for path, data in tree(root).items() if str(path).endswith(".md") and "REVIEW" not in str(path)}


def test_git_says_which_of_two_notes_is_newer_and_undo_takes_the_fix_back(adopt, root, monkeypatch):
    ws = adopt({"memory/z.md": "# Packages\r\n\r\nIt is a monorepo. We use npm to install packages.\r\n"})
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-01-05T10:00:00Z")
    commit(root)
    write(root, {"memory/a.md": "# Tooling\n\n- We use pnpm to install packages.\n"})
    ws.sync()
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-03-05T10:00:00Z")
    commit(root)
    before, proposal = notes(root), only(ws, "contradiction")
    assert proposal.evidence.examples == [
        "memory/a.md:3 [Tooling] We use pnpm to install packages. (2026-03-05)",
        "memory/z.md:3 [Packages] We use npm to install packages. (2026-01-05)",
    ]
    assert "The first is newer" in proposal.why and notes(root) == before
    ws.apply_review([proposal.id], commit=True)
    assert (root / "memory/z.md").read_bytes().endswith(b"It is a monorepo. ~~We use npm to install packages.~~\r\n")
    assert git(root, "status", "--porcelain") == "" and actions(ws) == []
    assert " npm" not in ws.recall("what do we use to install packages?").text
    ws.undo()
    assert notes(root) == before


@pytest.mark.parametrize(
    ("first", "second", "is_found"),
    [
        ("# API\n\nThe API listens on port 8080.", "# Network\n\nThe API listens on port 9090.", True),
        ("# 部署\n\n我們用 Jest 跑測試。", "# 工具\n\n我們用 Vitest 跑測試。", True),
        ("# Staging server\n\nIt listens on port 80.", "# Production server\n\nIt listens on port 443.", False),
        ("# Anna\n\nBirthday is on 3 May.", "# Mia\n\nBirthday is on 9 June.", False),
        ("# 大宝\n\n身高是 130 厘米。", "# 二宝\n\n身高是 105 厘米。", False),
        ("# A\n\nNever:\n\n- Use mock data in demos", "# B\n\nNever use mock data in demos.", False),
        ("# A\n\n~~We use npm to install packages.~~", "# B\n\nWe use pnpm to install packages.", False),
    ],
)
def test_contradictions_are_of_claims_about_one_thing(adopt, first, second, is_found):
    assert ("contradiction" in actions(adopt({"memory/a.md": first, "memory/b.md": second}))) == is_found


def test_an_ignored_note_is_not_checked(adopt, root):
    git(root, "init", "-q")
    assert actions(adopt({".gitignore": "memory/x.md\n", "memory/x.md": "The lease expires on 2020-05-01.\n"})) == []


@pytest.mark.parametrize(
    ("statement", "day"),
    [
        ("The certificate expires on 2025-05-01.", "2025-05-01"),
        ("Submit the grant report by March 3, 2025.", "2025-03-03"),
        ("The code freeze holds until 1 May 2025", "2025-05-01"),
        ("Due 2025-05-01, extended to 2031-06-01.", "2031-06-01"),
        ("憑證在 2025年5月1日 到期。", "2025-05-01"),
        ("报名截止日期是 2025/5/1", "2025-05-01"),
        ("The certificate expired on 2025-05-01.", ""),
        ("[x] Report due 2025-05-01", ""),
        ("Tokens expire after an hour (decided 2025-05-01).", ""),
        ("It stalls due to the upgrade of 2025-05-01.", ""),
        ("We used Heroku until 2024-03-01.", ""),
        ("Dumps must be restored with pg12 if taken before 2024-06-01.", ""),
        ("We moved to Fly on 2025-05-01.", ""),
    ],
)
def test_a_deadline_is_a_date_that_something_holds_until(statement, day):
    assert deadline_in(statement) == day


def test_passed_dates_are_struck_in_a_sentence_a_row_and_an_entry(adopt, root):
    text = "# Dates\n\nThe lease ends 2020-01-31. The visa expires 2020-02-01. The permit expires 2999-01-01.\n\n"
    ws = adopt({"memory/a.md": f"{text}| What | Due |\n|---|---|\n| Tax | 2020-03-01 |\n"})
    entry = ws.add("fact", "The coupon is valid until 2020-04-01")
    review = ws.review()
    assert not ws.apply_review([proposal.id for proposal in review.proposals]).refused and len(review.proposals) == 4
    assert "~~The lease ends 2020-01-31.~~ ~~The visa expires 2020-02-01.~~ The permit" in read(root, "memory/a.md")
    assert "| ~~Tax~~ | ~~2020-03-01~~ |" in read(root, "memory/a.md")
    assert entry.id not in [one.id for one in ws.list_entries()] and actions(ws) == []


@pytest.mark.parametrize(("opening", "indent"), [("", ""), ("", " "), ("- Money\n\n", "  ")])
def test_a_row_has_its_tables_head_however_that_is_indented(adopt, root, opening, indent):
    rows = ("| What | Due |", "|---|---|", "| Tax | 2020-03-01 |")
    ws = adopt({"memory/a.md": f"# Dates\n\n{opening}" + "".join(f"{indent}{row}\n" for row in rows)})
    (proposal,) = ws.review().proposals
    assert proposal.action == "expired" and ws.apply_review([proposal.id]).applied
    assert read(root, "memory/a.md").endswith(f"\n{indent}| ~~Tax~~ | ~~2020-03-01~~ |\n")


def test_a_fix_is_refused_once_its_text_has_changed(adopt, root):
    ws = adopt({"memory/a.md": "The visa expires 2020-02-01.\n"})
    proposal = only(ws, "expired")
    edit(root, "memory/a.md", "2020", "2999")
    assert "changed" in ws.apply_review([proposal.id]).refused[proposal.id] and "~~" not in read(root, "memory/a.md")


def test_named_files_are_paths_and_not_addresses_or_what_is_said_to_be_gone():
    text = "Run `./bin/seed.sh`, see src/a.py:12 and [x](../docs/x.md)."
    text += " [lib/b.rb](https://e.org/lib/b.rb)\nold.sh was removed"
    assert named_files(text) == ["bin/seed.sh", "src/a.py", "docs/x.md"]
    assert named_files("上线前先看docs/上线流程.md，再跑 `导出.py`。") == ["docs/上线流程.md", "导出.py"]


@pytest.fixture
def project(adopt, root):
    def project(note):
        ws = adopt({"memory/seeding.md": f"# Seeding\n\n{note}\n", "tools/seed_db.sh": "echo seeding the database\n"})
        commit(root)
        return ws

    return project


@pytest.mark.parametrize(
    ("note", "change", "label", "mended"),
    [
        (
            "Run `tools/seed_db.sh` first. It is slow.",
            "rm tools/seed_db.sh",
            "was deleted",
            "~~Run `tools/seed_db.sh` first.~~ It",
        ),
        ("Never edit tools/seed_db.sh, or a secret.", "rm tools/seed_db.sh", "was deleted", "sh (deleted), or a"),
        ("Run seed_db.sh and then a/b.sh.", "rm tools/seed_db.sh", "was deleted", "seed_db.sh (deleted) and"),
        (
            "```\ntools/seed_db.sh\n```",
            "rm tools/seed_db.sh",
            "was deleted",
            "```\n\n`tools/seed_db.sh` has been deleted.",
        ),
        (
            "Run `tools/seed_db.sh`.",
            "mv tools/seed_db.sh tools/fill.sh",
            "is now tools/fill.sh",
            "Run `tools/fill.sh`.",
        ),
        ("The seeding scripts are in tools/ now.", "mv tools bin", "tools/ is now bin/", "are in bin/ now."),
    ],
)
def test_a_file_that_is_gone_is_marked_in_recall_and_mended_by_the_review(project, root, note, change, label, mended):
    ws = project(note)
    assert not ws.search("seeding")[0].stale and actions(ws) == []
    git(root, *change.split())
    commit(root)
    assert label in ws.recall("how does seeding work?").text and ws.search("seeding")[0].stale
    ws.apply_review([only(ws, "missing-file").id])
    assert mended in read(root, "memory/seeding.md") and actions(ws) == [] and not ws.search("seeding")[0].stale


def test_a_deletion_that_is_not_committed_counts_and_a_file_that_git_never_had_does_not(project, root):
    ws = project("Run `tools/seed_db.sh`, and never tools/other.sh.")
    (root / "tools/seed_db.sh").unlink()
    assert ws.search("seeding")[0].label == "STALE: tools/seed_db.sh was deleted"


def test_the_files_of_a_connected_project_are_known(adopt, root, tmp_path):
    ws, app = adopt({"memory/seeding.md": "# Seeding\n\nRun `tools/seed_db.sh` first.\n"}), tmp_path / "app"
    write(app, {"tools/seed_db.sh": "true\n"})
    commit(app)
    memidx(root, "connect", "claude-code", "--project", app)
    assert not ws.search("seeding")[0].stale
    git(app, "rm", "tools/seed_db.sh")
    assert ws.search("seeding")[0].stale


def test_a_copy_is_struck_out_but_a_note_that_only_has_its_words_is_no_merge(adopt, root):
    said = "A stash on a clean tree saves nothing, so a later pop restores old work."
    scattered = "- A stash of tea.\n- A clean desk saves time.\n"
    scattered += "- The tree needs nothing.\n- Pop later.\n- She restores old work.\n"
    ws = adopt({"memory/a.md": f"# Stash\n\n{said}\n", "memory/b.md": f"# Office\n\n{scattered}"})
    assert actions(ws) == []
    write(root, {"memory/c.md": f"# Git\n\nRebase often. {said}\n"})
    proposal = only(ws, "duplicate")
    assert proposal.evidence.examples == [f"memory/a.md:3 [Stash] {said}", f"memory/c.md:3 [Git] {said}"]
    ws.apply_review([proposal.id for proposal in ws.review().proposals])
    assert f"~~{said}~~" in read(root, "memory/a.md") and "[Stash]" not in read(root) and ws.status().problems == []


def test_passages_that_differ_in_a_number_are_no_duplicates(adopt):
    said = "The nightly export copies the ledger tables to the archive bucket after {} minutes."
    ws = adopt({"memory/a.md": f"# A\n\n{said.format(30)}\n", "memory/b.md": f"# B\n\n{said.format(45)}\n"})
    assert not {"merge", "duplicate"} & set(actions(ws))


@pytest.mark.parametrize(
    ("first", "second", "rule"),
    [
        ("No, use pnpm here, not npm.", "I told you, use pnpm, not npm", "- Use pnpm here, not npm."),
        ("不對，提交訊息要用英文", "我說過了，提交訊息要用英文寫", "- 提交訊息要用英文"),
    ],
)
def test_a_correction_that_was_made_twice_becomes_a_rule(ws, root, first, second, rule):
    talk(ws, first, first, session="a")
    assert "repeated" not in actions(ws)
    talk(ws, second, session="b")
    ws.apply_review([only(ws, "repeated").id])
    assert f"## Rules\n\n{rule}\n\n<!-- memidx:begin" in read(root) and "repeated" not in actions(ws)


@pytest.fixture
def reworded(adopt):
    old, new = "Fieldwork goes on cost code RG-4471.", "Field costs now go on RG-5203, as the old code is closed."
    return adopt({FULL: f"{FIVE_TOPICS}\n## Expenses\n\n{old}\n", "memory/2026-03-01.md": f"## Admin\n\n{new}\n"})


def test_an_agent_is_handed_a_pair_and_can_propose_but_changes_nothing(reworded, root):
    before = notes(root)
    old, new = json.loads(memidx(root, "review", "--json").stdout)["pairs"][0].values()
    memidx(root, "propose", old["id"], "The code was closed in March", "--instead", new["id"])
    proposal = only(reworded, "outdated")
    assert "closed in March" in proposal.why and notes(root) == before
    reworded.apply_review([proposal.id])
    assert "~~Fieldwork goes on cost code RG-4471.~~" in read(root, FULL) and actions(reworded) == []


def test_an_agents_proposal_needs_a_statement_and_a_reason_and_is_forgotten_with_it(ws, private_home):
    entry = ws.add("fact", "The quokkaberry wine is in the cellar")
    for name, why, error in ((entry.id, " ", "Say why"), ("ffffffff", "Gone", "not found")):
        with pytest.raises(MemidxError, match=error):
            ws.propose(name, why)
    ws.propose(entry.id, "The quokkaberry wine in the cellar was drunk")
    ws.review()
    ws.forget(entry.id)
    assert b"quokkaberry" not in everything_under(private_home)


def test_a_proposal_in_a_chinese_workspace_is_wholly_chinese(adopt, root):
    topics = "## 憑證\n\n預覽網站的憑證在 2020-05-01 到期。\n\n"
    topics += "## 茶葉\n\n高山烏龍每年四月向阿里山的茶園訂貨。\n\n## 房租\n\n房東每月五號收現金。\n"
    ws = adopt({"MEMORY.md": "# 記憶\n\n店裡的貓叫麻糬。\n", FULL: topics})
    talk(ws, *["高山烏龍什麼時候訂貨？"] * 4)
    printed = memidx(root, "review").stdout
    assert "已過期 憑證" in printed and "精簡 房租" in printed
    for text in (printed, read(root, "memory/REVIEW.md")):
        assert set(
            re.findall(r"[a-zA-Z]{2,}", re.sub(r"`.*?`|<!--.*?-->|\b[0-9a-f]{6}\b|\S*memory/\S+", "", text))
        ) <= {"token"}


@pytest.mark.parametrize("said", ["Ran {} km this morning.", "Slept {} hours.", "Weight is {} kg."])
def test_two_days_of_a_diary_do_not_contradict_each_other(adopt, said):
    assert actions(adopt({f"memory/2026-03-0{n}.md": said.format(n + 5) for n in (1, 2)})) == []


def test_a_move_or_a_fix_beside_it_makes_a_statement_no_newer(adopt, root, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-01-05T10:00:00Z")
    ws = adopt({"MEMORY.md": "## Deploys\n\nThe visa expires 2020-02-01. We deploy on Tuesdays.\n"})
    commit(root)
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2026-06-05T10:00:00Z")
    write(root, {"memory/2026-03-01.md": "We deploy on Thursdays.\n", "memidx.toml": "inline_chars = 0\n"})
    ws.sync()
    ws.apply_review([only(ws, "expired").id])
    commit(root)
    proposal = only(ws, "contradiction")
    assert "The first is newer" in proposal.why and "Thursdays" in proposal.evidence.examples[0]


def test_a_files_time_does_not_make_it_newer_than_a_dated_note(adopt):
    ws = adopt({"memory/a.md": "We deploy on Tuesdays.\n", "memory/2026-03-01.md": "We deploy on Thursdays.\n"})
    proposal = only(ws, "contradiction")
    assert "not sure" in proposal.why and "Thursdays" in proposal.evidence.examples[0]


def test_a_sentence_that_says_more_than_its_date_is_only_marked(adopt, root):
    ws = adopt({"memory/a.md": "Do not use Node 18: support ends on 2025-04-30.\n"})
    ws.apply_review([only(ws, "expired").id])
    assert read(root, "memory/a.md").endswith("ends on 2025-04-30 (passed).\n") and actions(ws) == []


def test_neighbouring_chinese_sentences_are_struck_out_at_once_or_in_turn(adopt, root):
    ws = adopt({"memory/a.md": "签证 2020-01-01 到期。租约 2020-02-01 到期。保险 2020-03-01 到期。猫叫麻薯。\n"})
    ws.apply_review([proposal.id for proposal in ws.review().proposals[:2]])
    ws.apply_review([only(ws, "expired").id])
    assert (
        read(root, "memory/a.md")
        == "~~签证 2020-01-01 到期。租约 2020-02-01 到期。保险 2020-03-01 到期。~~猫叫麻薯。\n"
    )


@pytest.mark.parametrize(
    ("titles", "words"),
    [(("Access", "Firewall"), ("only", "except")), (("Restoring staging", "Restoring production"), ("only", "only"))],
)
def test_a_small_word_or_a_heading_can_make_a_passage_no_copy(adopt, titles, words):
    said = "Allow remote shell logins {} from the office network gateway address."
    ws = adopt({f"memory/{n}.md": f"# {titles[n]}\n\n{said.format(words[n])}\n" for n in (0, 1)})
    assert not {"merge", "duplicate"} & set(actions(ws))


def test_an_ignored_memory_file_is_not_checked(adopt, root):
    git(root, "init", "-q")
    assert actions(adopt({".gitignore": "MEMORY.md\n", "MEMORY.md": "## Clinic\n\nIt is due 2020-05-01.\n"})) == []


def test_a_file_outside_a_sparse_checkout_is_not_gone(project, root):
    ws = project("Run `tools/seed_db.sh` first.")
    git(root, "sparse-checkout", "set", "memory")
    assert not (root / "tools").exists() and not ws.search("seeding")[0].stale


def test_a_renamed_link_still_leads_there_and_an_entry_changes_only_its_words(adopt, root):
    ws = adopt({"memory/a.md": "# Seeding\n\nSee [the guide](setup.txt).\n", "memory/setup.txt": "How to set up.\n"})
    entry = ws.add("fact", "The guide is memory/setup.txt", context="editing memory/setup.txt")
    commit(root)
    git(root, "mv", "memory/setup.txt", "install.txt")
    ws.apply_review([proposal.id for proposal in ws.review().proposals])
    assert "[the guide](../install.txt)" in read(root, "memory/a.md") and ws.audit()[-1].id == entry.id
    assert [(one.content, one.context) for one in ws.list_entries()] == [("The guide is install.txt", entry.context)]


def test_a_git_that_hangs_costs_a_prompt_only_its_marks(project, root, tmp_path, monkeypatch):
    ws = project("Run `tools/seed_db.sh` first.")
    git(root, "mv", "tools/seed_db.sh", "tools/fill.sh")
    commit(root)
    slow = f'#!/bin/sh\ncase "$*" in *" -M "*) exec sleep 30;; esac\nexec {shutil.which("git")} "$@"\n'
    write(tmp_path, {"bin/git": slow})
    (tmp_path / "bin/git").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
        assert [hit.label for hit in ws.search("seeding")] == [""]
    assert "is now tools/fill.sh" in ws.search("seeding")[0].label


@pytest.mark.parametrize(
    ("first", "second", "is_a_rule"),
    [
        ("no, we use pnpm, not npm", "It's pnpm not npm, I keep telling you", True),
        ("金额单位是分，不是元", "错了，金额的单位是分不是元", True),
        ("Don't push yet, I'm still reviewing", "Don't push yet, I'm still reviewing", False),
        ("Save the folder so the data is not lost.", "Save the folder so the data is not lost.", False),
        ("我們是不是可以做一個字典功能", "我們是不是可以做一個字典功能", False),
        ("不对，页面还是打不开", "不对，页面还是打不开", False),
    ],
)
def test_a_remark_about_the_moment_is_no_correction(ws, first, second, is_a_rule):
    talk(ws, first, session="a")
    talk(ws, second, session="b")
    assert ("repeated" in actions(ws)) == is_a_rule


def test_forget_withdraws_a_proposal_that_quotes_a_message_about_the_entry(ws, root, private_home):
    entry = ws.add("fact", "Quillfeather owes Zanzibar money, as the blue ledger in the attic has shown since Easter")
    for session in "ab":
        talk(ws, "No, never mention Quillfeather or Zanzibar", session=session)
    assert "repeated" in actions(ws)
    ws.forget(entry.id)
    assert b"Quillfeather" not in everything_under(private_home) + everything_under(root)
