import pytest

from indexer import MemidxError
from indexer.storage.database import transaction

SCHEMA = "CREATE TABLE items (text);"


def test_a_damaged_inner_page_fails_one_call_and_then_heals(tmp_path):
    path = tmp_path / "items.db"
    with transaction(path, SCHEMA, print) as database:
        database.executemany("INSERT INTO items VALUES (?)", [["x" * 1000]] * 50)
    data = path.read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))
    with pytest.raises(MemidxError, match="set aside"), transaction(path, SCHEMA, print) as database:
        database.execute("SELECT * FROM items").fetchall()
    with transaction(path, SCHEMA, print) as database:
        assert database.execute("SELECT * FROM items").fetchall() == []
    assert len(list(tmp_path.glob("items.db.damaged-*"))) == 1
