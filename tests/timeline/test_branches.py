"""Imports, branches, merges, the check and the audit log."""

import json
import re
import tempfile
from pathlib import Path

import pytest
from helpers import FULL, append, commit, edit, git, hook, memidx, memidx_json, payload, read, tree, write
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from indexer import MemidxError, Workspace
from indexer.hosts.doctor import diagnose

AUDIT = "memory/audit.jsonl"


def on(ws, branch, **options):
    return Workspace(ws.path, branch=branch, **options)


def known(ws):
    return {entry.content: entry.origin for entry in ws.list_entries()}


def decide(ws, text, accept):
    (proposal,) = [p for p in ws.review().proposals if p.action == "trust" and text in p.why]
    assert not ws.apply_review([proposal.id] * accept, dismiss=[proposal.id] * (not accept)).refused


def test_self_entries_form_one_chain_and_imports_stand_beside_it(ws, root, days_pass):
    first = on(ws, "main", agent="planner").add("event", "Planted the orchard")
    told = ws.add("fact", "The orchard had walnut trees", imported_from="the neighbour", happened="1998/4/1")
    page = ws.add("ingested", "Walnuts like deep soil", "ingested", source_url="https://example.org/walnut")
    days_pass(2)
    last = ws.add("event", "Pruned the orchard")
    lived = ws.timeline()
    assert [event.id for event in lived.events] == [first.id, last.id] and round(lived.elapsed_seconds / 86400) == 2
    assert (first.origin, first.agent, last.agent, told.origin, page.origin) == (
        "self",
        "planner",
        "main",
        "imported",
        "imported",
    )
    assert "likely, second-hand, from the neighbour, as of 1998-04-01" in ws.recall("walnut trees in the orchard?").text
    assert "main: 2 events over 2 days" in memidx(root, "timeline", "show").stdout


@pytest.mark.parametrize("accept", [True, False])
def test_a_contradicting_import_is_kept_marked_and_decided_in_the_review(ws, root, accept):
    own, near = ws.add("fact", "The API listens on port 8080"), ws.add("fact", "The API port is behind nginx")
    told = ws.add("fact", "The API listens on port 9090", imported_from="dana")
    assert (told.status, told.contradicts, told.relates) == ("untrusted", [own.id], [near.id])
    assert f"- [untrusted: contradicts {own.id}] The API listens on port 9090 <!--" in read(root, FULL)
    assert "9090" not in repr([ws.search("API port"), ws.get("API"), ws.recall("which port does the API use?")])
    assert ws.add("fact", told.content, imported_from="dana").id == told.id
    with pytest.raises(MemidxError, match="untrusted"):
        ws.supersede(own.id, told.id)
    decide(ws, "9090", accept)
    assert list(known(ws)) == ([near.content, told.content] if accept else [own.content, near.content])
    assert "untrusted" not in read(root, FULL) and not ws.review().proposals


def test_self_memory_checks_imports_again_whenever_it_changes(ws):
    told = ws.add("fact", "团队使用 Jest", imported_from="小林")
    own = ws.add("fact", "团队使用 Vitest")
    assert list(known(ws)) == [own.content]
    ws.forget(own.id)
    assert known(ws) == {told.content: "imported"}
    assert ws.add("fact", told.content).id != told.id
    assert ws.add("fact", "Snapshots are kept for 7 days", imported_from="dana").contradicts == [
        ws.show("Backups")[0].id
    ]


def test_claims_make_the_check_exact_and_dates_make_a_change(ws):
    ws.add("fact", "We met Ada by the river", claim=("first meeting", "place", "river"))
    assert ws.add("fact", "It began up north", imported_from="x", claim=("First meeting", "place", "Oslo")).contradicts
    assert not ws.add(
        "fact", "We met Ada by the sea", imported_from="x", claim=("second meeting", "place", "sea")
    ).contradicts
    ws.add("fact", "Ada lives in Rome", happened="2026-01-05")
    assert not ws.add("fact", "Ada lives in Oslo", imported_from="x", happened="2019-01-01").contradicts
    assert ws.add("fact", "Ada lives in Bern", imported_from="x", happened="2026-01-05").contradicts


def test_a_colleagues_export_and_notes_never_overwrite_ours(ws, root, tmp_path):
    ours = ws.add("fact", "The van seats 2")
    theirs = ws.export()
    theirs["entries"] = [
        {**theirs["entries"][0], "content": "The van seats 3"},
        {"id": "b", "content": "The shed is red"},
    ]
    notes = {
        "notes/2026-03-01.md": "## Bees\n\n- The hive faces south\n",
        "notes/me.md": "---\nprivate: true\n---\nHush\n",
    }
    write(tmp_path, {"theirs.json": json.dumps(theirs), **notes})
    assert memidx_json(root, "import", "--from", "dana", str(tmp_path / "theirs.json"))["untrusted"] == 1
    assert ws.import_entries(tmp_path / "notes", imported_from="dana").added == 1
    assert known(ws) == {ours.content: "self", "The shed is red": "imported", "The hive faces south": "imported"}
    before = tree(root)
    assert ws.import_entries(tmp_path / "theirs.json", imported_from="dana").known == 2 and tree(root) == before
    assert ws.get("hive")[0].happened.startswith("2026-03-01") and ws.check_timeline() == []


def test_a_branch_sees_its_past_and_not_its_siblings(ws, root):
    ws.add("fact", "Zebras graze here", topic="Animals")
    ws.fork("A", "B", reason="Two keepers")
    a, b = on(ws, "A"), on(ws, "B")
    for who, animal in ((a, "Aardvarks"), (b, "Buffaloes"), (ws, "Meerkats")):
        who.add("fact", f"{animal} graze here", topic="Animals")
    a.fork("A1", reason="A helper")
    a.add("fact", "Antelopes graze here", topic="Animals")
    write(
        root,
        {
            "memory/a.md": "---\nbranch: A\n---\nArmadillos graze here.\n",
            "memory/c.md": "---\nimported_from: dana\n---\nCamels graze here.\n",
        },
    )

    def animals(found):
        return sorted(set(re.findall(r"(\w+) graze", repr(found))))

    deep = on(ws, "A1")
    assert (
        animals(deep.search("graze", 9))
        == animals(deep.recall("what grazes here?").text)
        == ["Aardvarks", "Armadillos", "Camels", "Zebras"]
    )
    assert animals(b.get("graze")) == ["Buffaloes", "Zebras"] and animals(b.search("graze", 9)) == [
        "Buffaloes",
        "Camels",
        "Zebras",
    ]
    labels = {hit.text.split()[-3]: hit.label for hit in on(ws, "B", also_branches=["A"]).search("graze", 9)}
    assert labels["Aardvarks"].endswith("from branch A") and labels["Armadillos"].endswith("from branch A")
    assert labels["Camels"] == "second-hand, from dana" and labels["Zebras"] == "fact, sure"
    ws.sync()
    assert "Zebras" in read(root) and not re.search("Aardvark|Buffalo|Meerkat|Antelope|Armadillo", read(root))
    assert [event.type for event in deep.timeline().events] == [
        "fact",
        "fork",
        "fact",
        "fork",
    ] and ws.check_timeline() == []


def test_the_branch_is_chosen_per_process_and_reaches_hooks(ws, root, monkeypatch):
    ws.fork("A", reason="A helper")
    memidx(root, "add", "fact", "The aardvark sleeps in the barn", "--branch", "A")
    assert memidx_json(root, "search", "aardvark")["hits"] == []
    assert "only: main, A" in memidx(root, "--branch", "Z", "list", code=1).stderr
    asked = payload("codex", "UserPromptSubmit", root, prompt="where does the aardvark sleep?")
    monkeypatch.setenv("MEMIDX_BRANCH", "A")
    assert "barn" in hook("codex", stdin=asked) and Workspace(root).get("aardvark")
    monkeypatch.setenv("MEMIDX_BRANCH", "Z")
    assert "Restic" in hook("codex", stdin={**asked, "prompt": "when does restic run?"})


def test_a_merge_imports_what_was_lived_apart_and_checks_it(ws, root):
    shared = ws.add("fact", "The gate opens at 8 am")
    ws.fork("A", "B", reason="Two keepers")
    a, b = on(ws, "A"), on(ws, "B")
    a.correct(shared.id, "The gate opens at 9 am", "Saw the sign")
    assert list(known(b)) == list(known(ws)) == [shared.content] and list(known(a)) == ["The gate opens at 9 am"]
    a.add("fact", "The pond holds 10 ducks"), b.add("fact", "The pond holds 12 ducks"), b.add("fact", "The barn is red")
    assert len(ws.merge("A", "B", into="C", reason="Together again").conflicts) == 3
    c = on(ws, "C")
    c.add("fact", "The roof leaks")
    assert known(c) == {shared.content: "self", "The barn is red": "imported", "The roof leaks": "self"}
    assert [event.type for event in c.timeline().events] == ["fact", "fork", "merge", "fact"]
    decide(ws, "9 am", True), decide(ws, "10 ducks", False)
    assert sorted(known(c)) == [
        "The barn is red",
        "The gate opens at 9 am",
        "The pond holds 12 ducks",
        "The roof leaks",
    ]
    assert (
        known(a) == {"The gate opens at 9 am": "self", "The pond holds 10 ducks": "self"} and ws.check_timeline() == []
    )
    chart = ws.timeline_mermaid()
    assert all(part in chart for part in ("fork into A,B", "merge of A,B", "x--x|conflicts|", "|superseded by|"))


def test_merging_back_keeps_what_main_lived_and_lists_the_rest(ws, root):
    ws.fork("A", reason="A helper")
    ws.add("fact", "The barn is red"), on(ws, "A").add("fact", "The aardvark sleeps late")
    ws.merge("A", into="main", reason="Done")
    assert known(ws) == {"The barn is red": "self", "The aardvark sleeps late": "imported"} and "aardvark" in read(root)
    ws.undo()
    assert list(known(ws)) == ["The barn is red"] and ws.audit()[-1].action == "undo"


def test_bad_branch_commands_change_nothing(ws, root):
    ws.fork("A", reason="A helper")
    before = tree(root)
    for attempt, message in (
        (lambda: ws.fork("a", reason="Again"), "taken"),
        (lambda: ws.fork("x y", reason="Odd"), "letters"),
        (lambda: ws.fork("B", reason=" "), "reason"),
        (lambda: ws.merge("A", "Z", into="C", reason="Typo"), "no branch 'Z'"),
        (lambda: ws.merge("A", into="C", reason="Alone"), "two branches"),
        (lambda: ws.add("fork", "By the back door"), "timeline's own"),
        (lambda: ws.add("fact", "When?", happened="last May"), "no date"),
    ):
        with pytest.raises(MemidxError, match=message):
            attempt()
    assert tree(root) == before


@pytest.mark.parametrize(
    "old, new, kind",
    [
        ("after=origin", "after=THIRD", "cycle"),
        ("after=SECOND", "after=ffff", "dangling link"),
        ("id=THIRD", "id=THIRD branch=nowhere", "dangling link"),
        (r"(id=SECOND .*?at=)\S+", r"\g<1>2001-01-01", "time order"),
        (r"(branch=A .*?after=)\w+", r"\g<1>origin", "second origin"),
        (r"(branch=A .*?after=)\w+", r"\g<1>SECOND", "second chain"),
    ],
)
def test_the_check_names_each_fault_with_its_line(ws, root, old, new, kind):
    _, second, third = (ws.add("event", f"Step {name}").id for name in ("one", "two", "three"))
    ws.fork("A", reason="A helper")
    on(ws, "A").add("event", "Step four")
    old, new = (text.replace("SECOND", second).replace("THIRD", third) for text in (old, new))
    write(root, {FULL: re.sub(old, new, read(root, FULL))})
    faults = [fault for fault in ws.check_timeline() if fault.kind == kind]
    assert faults[0].id in read(root, FULL).splitlines()[faults[0].line - 1]
    assert any(check.name == "timeline" and check.result == "fault" for check in diagnose(ws))


def test_forgetting_or_deleting_an_entry_leaves_the_chain_whole(ws, root, tmp_path):
    names = [ws.add("event", f"Step {name}").id for name in ("one", "two", "three", "four")]
    ws.forget(names[1])
    edit(root, FULL, next(line for line in read(root, FULL).splitlines() if "Step three" in line), "")
    assert ws.check_timeline() == [] and [event.id for event in ws.timeline().events] == [*names[:2], names[3]]
    ws.fork("A", reason="A helper")
    on(ws, "A").correct(names[0], "Step zero")
    write(tmp_path, {"out.json": json.dumps(ws.export())})
    other = Workspace.init(tmp_path / "other")
    other.add("event", "Its own start")
    other.import_entries(tmp_path / "out.json")
    assert other.check_timeline() == [] and known(on(other, "A")).keys() >= {"Step zero", "Step four"}


def test_two_clones_that_extend_one_branch_merge_cleanly_and_are_mended(ws, root, tmp_path):
    ws.add("event", "Opened the shop", topic="Diary")
    commit(root)
    git(root, "clone", "-q", ".", str(tmp_path / "clone"))
    other = Workspace.init(tmp_path / "clone")
    for clone, deed in ((ws, "Opened the shop early"), (other, "Opened the shop late")):
        clone.add("event", deed, topic="Diary")
        commit(clone.path)
    git(root, "pull", "-q", "--no-rebase", str(other.path))
    git(other.path, "pull", "-q", "--no-rebase")
    report = memidx(root, "timeline", "check", code=1).stdout
    assert re.match(rf"{FULL}:\d+: unrecorded fork: .*`memidx timeline mend`", report)
    assert [check.result for check in diagnose(ws) if check.name == "timeline"] == ["note"]
    for clone in (ws, other):
        assert clone.mend_timeline() == ["main"]
        commit(clone.path)
    git(root, "pull", "-q", "--no-rebase", str(other.path))
    ws.add("event", "Closed the shop")
    assert read(root).count("[Diary]") == read(root).count("memidx:end") == 1 and ws.sync(check=True).in_sync
    assert ws.check_timeline() == [] and ws.timeline().count == 5 and [c.action for c in ws.audit()].count("add") == 4


def test_the_audit_log_says_what_when_who_and_why_and_holds_no_text(ws, root):
    scribe = on(ws, "main", agent="scribe")
    old = scribe.add("fact", "Quince jam sets fast", tags="preserves")
    first = read(root, AUDIT)
    new = scribe.correct(old.id, "Quince jam sets slowly", "Tried quince myself")
    scribe.update(new.id, "tags", "preserves,sweet"), scribe.fork("A", reason="Marmalade season")
    assert read(root, AUDIT).startswith(first) and not re.search("(?i)quince|preserves|marmalade", read(root, AUDIT))
    assert [(c.action, c.agent, c.why) for c in ws.audit()] == [
        ("add", "scribe", "source: user"),
        ("add", "scribe", f"corrects {old.id}"),
        ("supersede", "scribe", f"by {new.id}: Tried quince myself"),
        ("update", "scribe", "tags"),
        ("fork", "scribe", "A: Marmalade season"),
    ]
    ws.forget(old.id)
    append(root, AUDIT, '{"cut short')
    assert "uince" not in repr(ws.audit()) and f"{AUDIT}:7: is damaged" in ws.warnings[0]


def test_text_stays_text_in_the_chart(ws):
    ws.add("fact", 'a"] --> evil["<b>x</b>\nclick n0 href')
    assert not re.search(r"<b>|\] --|\n\s*click", ws.timeline_mermaid())


def test_trusting_one_import_does_not_free_its_rival(ws):
    ws.add("fact", "The API listens on port 8080")
    chosen, _ = (ws.add("fact", f"The API listens on port {port}", imported_from="dana") for port in (9090, 6666))
    decide(ws, "9090", True)
    assert list(known(ws)) == [chosen.content] and "Untrusted imports: 1." in ws.status().problems[0]


def test_an_import_is_checked_against_what_an_editor_or_another_branch_brings(ws, root):
    ws.add("fact", "The pond holds 10 ducks", imported_from="dana")
    ws.sync()
    append(root, FULL, "\n## Pond\n\n- The pond holds 12 ducks\n")
    ws.sync()
    assert "[untrusted" in read(root, FULL) and not known(ws)
    ws.fork("A", reason="A helper")
    on(ws, "A").add("fact", "The pond holds 14 ducks")
    ws.forget(ws.show("Pond")[0].id)
    assert list(known(ws)) == ["The pond holds 10 ducks"] and list(known(on(ws, "A"))) == ["The pond holds 14 ducks"]


def test_importing_changed_notes_again_keeps_their_shape_and_our_edits(ws, tmp_path):
    note = "## Ant\n\n- Owner is Kim\n- Redis\n  - port 7000\n  - no auth\n\n"
    note += "## Bee\n\n- Owner is Kim\n\n| Host | Disk |\n|---|---|\n| b1 | 2 TB |\n"
    write(tmp_path, {"n.md": note})
    ws.import_entries(tmp_path / "n.md", imported_from="dana")
    ws.update(ws.get("disk")[0].id, "content", "Host: b1; Disk: 2 TB, nearly full")
    write(tmp_path, {"n.md": note.replace("7000", "7005")})
    assert ws.import_entries(tmp_path / "n.md", imported_from="dana").retired == 1
    assert sorted(entry.content for entry in ws.list_entries()) == [
        "Host: b1; Disk: 2 TB, nearly full",
        "Owner is Kim",
        "Owner is Kim",
        "Redis: port 7005; no auth",
    ]


def test_a_branch_gets_the_successor_of_what_its_ancestor_strikes_out(ws):
    old = ws.add("fact", "The API listens on port 8080")
    ws.fork("A", reason="A helper")
    ws.correct(old.id, "The API listens on port 7070")
    assert known(on(ws, "A")) == {"The API listens on port 7070": "imported"}


def test_undo_and_the_current_topic_are_each_branchs_own(ws, root):
    ws.fork("A", "B", reason="Two keepers")
    a, b = on(ws, "A"), on(ws, "B")
    a.add("fact", "Wombats dig"), b.add("fact", "Bats fly"), a.set_topic("Wombat plans")
    with pytest.raises(MemidxError, match="branch A has entries"):
        ws.undo()
    a.undo()
    assert (known(a), list(known(b))) == ({}, ["Bats fly"])
    assert (a.topic().topic, b.topic().topic) == ("Wombat plans", None) and "Wombat" not in repr(tree(root))


def test_a_new_branch_that_takes_over_is_listed_until_its_ancestor_goes_on(ws, root):
    ws.fork("A", "B", reason="Two keepers")
    ws.merge("A", "B", into="C", reason="Together")
    on(ws, "C").add("fact", "Wombats dig")
    assert "Wombats" in read(root)
    ws.add("fact", "Bats fly")
    assert "Wombats" not in read(root)


def test_sync_names_a_removed_line_that_a_merge_brought_back(ws, root, tmp_path):
    edit(root, "MEMORY.md", "nine.\n", "nine.\n- The editor is vim.\n")
    commit(root)
    git(root, "clone", "-q", ".", str(tmp_path / "clone"))
    edit(root, "MEMORY.md", "- The shop opens at nine.\n", ""), edit(tmp_path / "clone", "MEMORY.md", "vim", "emacs")
    commit(root), commit(tmp_path / "clone")
    git(root, "pull", "-q", "--no-rebase", str(tmp_path / "clone"))
    ws.sync()
    assert ws.warnings[0].startswith("MEMORY.md:3,4: one side")


class Timelines(RuleBasedStateMachine):
    """The model is what each branch has lived and been told, as plain sets that a fork copies."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.root = Workspace.init(Path(self.folder.name, "w")).path
        self.open = {}
        self.lived, self.told = {"main": []}, {"main": set()}
        self.home, self.gone, self.successor = {}, set(), {}
        self.claimed, self.count = {}, 0

    def teardown(self):
        self.folder.cleanup()

    def at(self, branch):
        return self.open.setdefault(branch, Workspace(self.root, branch=branch))

    def pick(self, data, choices):
        return data.draw(st.sampled_from(list(choices)))

    def text(self):
        self.count += 1
        return f"Saw crate{self.count}x"

    def holding(self, branch):
        seen = {*self.lived[branch], *self.told[branch]}
        for old, new in self.successor.items():
            seen.update([new] * (old in seen))
        return [name for name in self.home if name in seen - self.gone]

    @rule(data=st.data(), told=st.booleans())
    def add(self, data, told):
        branch = self.pick(data, self.lived)
        name = self.at(branch).add("event", self.text(), imported_from="dana" * told).id
        self.home[name] = branch
        self.told[branch].add(name) if told else self.lived[branch].append(name)

    @rule(data=st.data())
    def import_a_contradiction(self, data):
        branch, subject = self.pick(data, self.lived), self.text()
        own = self.at(branch).add("fact", f"{subject} open", claim=(subject, "state", "open")).id
        assert self.at(branch).add(
            "fact", f"{subject} shut", claim=(subject, "state", "shut"), imported_from="dana"
        ).contradicts == [own]
        self.claimed[own] = subject
        self.lived[branch].append(own)

    @rule(data=st.data(), count=st.integers(1, 2))
    def fork(self, data, count):
        parent, names = self.pick(data, self.lived), [f"b{len(self.lived) + n}" for n in range(count)]
        self.lived[parent].append(self.at(parent).fork(*names, reason="Split").id)
        for name in names:
            self.lived[name], self.told[name] = list(self.lived[parent]), set(self.told[parent])

    @precondition(lambda self: len(self.lived) > 1)
    @rule(data=st.data(), is_new=st.booleans())
    def merge(self, data, is_new):
        a = self.pick(data, self.lived)
        b = self.pick(data, (name for name in self.lived if name != a))
        into = f"b{len(self.lived)}" if is_new else a
        node = self.at("main").merge(a, b, into=into, reason="Join").id
        everything = {*self.lived[a], *self.lived[b], *self.told[a], *self.told[b]}
        self.lived[into] = [name for name in self.lived[a] if name in self.lived[b] or not is_new] + [node]
        self.told[into] = everything - set(self.lived[into])

    @rule(data=st.data(), forget=st.booleans())
    def supersede_or_forget(self, data, forget):
        branch = self.pick(data, self.lived)
        if own := [name for name in self.holding(branch) if forget or self.home[name] == branch]:
            old = self.pick(data, own)
            self.gone.add(old)
            if forget:
                self.at(branch).forget(old)
            else:
                new = self.at(branch).add("event", self.text()).id
                self.at(branch).supersede(old, new)
                self.home[new], self.successor[old] = branch, new
                self.lived[branch].append(new)

    @rule()
    def reload(self):
        self.open.clear()
        Workspace(self.root)._core.index.discard()

    @invariant()
    def agrees_with_the_model(self):
        assert self.at("main").check_timeline() == []
        for branch, lived in self.lived.items():
            assert [event.id for event in self.at(branch).timeline().events] == lived
            listed = self.at(branch).list_entries("event")
            assert {e.id: e.origin for e in listed} == {
                name: "self" if name in lived else "imported" for name in self.holding(branch)
            }
            found = self.at(branch).search("saw", 100)
            assert {hit.id for hit in found} - self.claimed.keys() == {entry.id for entry in listed}


def test_any_run_of_commands_keeps_the_invariants():
    options = {
        "max_examples": 8,
        "stateful_step_count": 20,
        "deadline": None,
        "suppress_health_check": list(HealthCheck),
    }
    run_state_machine_as_test(Timelines, settings=settings(derandomize=True, database=None, **options))
