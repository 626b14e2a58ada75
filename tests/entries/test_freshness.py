import pytest
from helpers import FULL, append, memidx_json, write
from helpers.evidence import CONFIG, evidence, stale_types

from indexer import MemidxError


def test_an_entry_is_stale_while_the_text_that_it_rests_on_differs(ws, root):
    write(root, {"api.toml": CONFIG})
    name = memidx_json(root, "add", "fact", "The API listens on 8080", "--rests-on", "api.toml:2")["id"]
    write(root, {"api.toml": f"# Moved down\n{CONFIG}".replace("\n", "\r\n")})
    assert not stale_types(ws)
    write(root, {"api.toml": CONFIG.replace("8080", "9090")})
    recalled = ws.recall("which port does the API listen on?")
    assert recalled.blocks[0].stale and "(fact, uncertain, STALE: api.toml:2 has changed;" in recalled.text
    assert [(p.action, p.evidence.examples) for p in ws.review().proposals] == [("stale", ["api.toml:2 has changed"])]
    assert ws.correct(name, "The API listens on 9090").rests_on == "api.toml:2" and not stale_types(ws)
    (root / "api.toml").unlink()
    ws.apply_review([ws.review().proposals[0].id])
    assert ws.list_entries() == []


def test_what_an_entry_can_rest_on(ws, root, tmp_path):
    write(tmp_path, {"outside.txt": "x", "workspace/.env": "PASSWORD=hunter22x\n"})
    (root / "link.txt").symlink_to(tmp_path / "outside.txt")
    for target, message in (
        ("../outside.txt", "outside"),
        ("link.txt", "outside"),
        ("memory", "no file"),
        (".env:2", "no lines"),
        (".env:1", "secret"),
    ):
        with pytest.raises(MemidxError, match=message):
            ws.add("fact", "Something", rests_on=target)
    append(root, FULL, "\n- Planted <!-- memidx id=abc rests=../outside.txt hash=0 -->\n")
    assert ws.list_entries()[0].caveat == "../outside.txt is gone"


@pytest.mark.parametrize("kind, days", [("price", 60 / 86400), ("news", 3), ("report", 90)])
def test_evidence_expires_by_its_kind_and_reading_does_not_renew_it(ws, days_pass, kind, days):
    ws.verify(evidence(ws, kind=kind))
    days_pass(days * 0.6)
    assert not ws.get("revenue")[0].stale
    days_pass(days * 0.5)
    assert ws.recall("what was the revenue?").blocks[0].stale


def test_an_identical_line_elsewhere_hides_no_change_and_a_correction_follows_a_move(ws, root):
    write(root, {"api.toml": f"{CONFIG}[admin]\nport = 8080\n"})
    name = ws.add("fact", "The API listens on 8080", rests_on="api.toml:2").id
    write(root, {"api.toml": f"# Moved\n{CONFIG}[admin]\nport = 8080\n"})
    assert not stale_types(ws)
    write(root, {"api.toml": "# Moved\n[server]\nport = 9090\n[admin]\nport = 8080\n"})
    assert stale_types(ws) and ws.correct(name, "The API listens on 9090").rests_on == "api.toml:3"
