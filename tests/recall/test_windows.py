from indexer.recall import windows


def test_one_hit_among_quiet_turns_is_not_dominance():
    assert windows.dominant([[], ["A"], [], []], 0.7) is None
    assert windows.dominant([["A"], [], ["A"], ["A"]], 0.7) == "A"


def test_shares_are_hits_over_all_hits():
    turns = [["A"], ["A", "B"], ["A"], ["A"], ["A"]]
    assert windows.all_shares(turns) == {"3": {"A": 1}, "5": {"A": 0.833, "B": 0.167}, "10": {"A": 0.833, "B": 0.167}}
    assert windows.dominant(turns, 0.7) == "A" and windows.dominant(turns[2:4], 0.7) is None
