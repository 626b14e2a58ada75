import json

import pytest
from helpers import tree, write
from helpers.entries import KEY

from indexer import MemidxError


@pytest.mark.parametrize(
    "secret",
    [
        KEY,
        "password: hunter22x",
        "my password is swordfish",
        "卡號 ４１１１１１１１１１１１１１１１",
        "2221.0000.0000.0009",
        "SSN is 123 45 6789",
        "log in with admin / Hunter2xyz9",
        "4111 1111 1111 1111",
        "身分證 A123456789",
        "密码是 abc12345",
    ],
)
def test_the_gate_refuses_secrets_on_every_path_without_echo(ws, root, tmp_path, secret):
    name = ws.add("fact", "The van takes diesel").id
    write(tmp_path, {"in.json": json.dumps({"entries": [{"content": "Fine"}, {"content": f"Note {secret}"}]})})
    before = tree(root)
    for attempt in (
        lambda: ws.add("fact", f"Note {secret}"),
        lambda: ws.add("fact", "Note", context=secret),
        lambda: ws.add("fact", "Note", tags=[secret]),
        lambda: ws.add("fact", "Note", topic=secret),
        lambda: ws.update(name, "content", f"Note {secret}"),
        lambda: ws.correct(name, f"Note {secret}"),
        lambda: ws.correct(name, "The van takes petrol", secret),
        lambda: ws.import_entries(tmp_path / "in.json"),
    ):
        with pytest.raises(MemidxError, match=r"secret|password") as refusal:
            attempt()
        assert secret[-6:] not in str(refusal.value) and tree(root) == before
    assert ws.import_entries(tmp_path / "in.json", skip_refused=True).added == 1
