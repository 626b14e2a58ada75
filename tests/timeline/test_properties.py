import tempfile
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from indexer import Workspace
from indexer.workspace import open_workspace_of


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
            if old in seen:
                seen.add(new)
        return [name for name in self.home if name in seen - self.gone]

    @rule(data=st.data(), told=st.booleans())
    def add(self, data, told):
        branch = self.pick(data, self.lived)
        name = self.at(branch).add("event", self.text(), imported_from="dana" if told else "").id
        self.home[name] = branch
        if told:
            self.told[branch].add(name)
        else:
            self.lived[branch].append(name)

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
        open_workspace_of(Workspace(self.root)).index.discard()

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
