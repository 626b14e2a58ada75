def test_hand_written_links_to_private_and_missing_notes_are_reported(adopt):
    ws = adopt({"MEMORY.md": "- [A](memory/a.md)\n- [B](memory/b.md)\n", "memory/a.md": "---\nprivate: true\n---\nx"})
    assert [problem[:30] for problem in ws.status().problems] == [
        "MEMORY.md:1: this hand-written",
        "MEMORY.md:2: links to memory/b",
    ]
