from helpers import FULL

from indexer.notes.links import rebase


def test_only_relative_links_outside_code_are_rebased():
    lines = ["[a](memory/a.md#x) ![b](img/b.png) [c](https://e.org/c) [d](#d) `[e](e.md)`\n", "[r]: ../r.md\n"]
    code = ["\n", "    call[name](./event)\n", "\n", "[Deadline]: 2026/03/01\n", "\n", "handlers[name](event)\n"]
    assert rebase(code, "MEMORY.md", FULL) == code
    moved = rebase(lines, "MEMORY.md", FULL)
    assert moved == ["[a](a.md#x) ![b](../img/b.png) [c](https://e.org/c) [d](#d) `[e](e.md)`\n", "[r]: ../../r.md\n"]
    assert rebase(moved, FULL, "MEMORY.md") == lines
