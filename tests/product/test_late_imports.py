import subprocess
import sys
from importlib.util import find_spec

import indexer


def test_the_public_names_exist_and_importing_them_is_lazy():
    assert all(getattr(indexer, name) for name in indexer.__all__)
    code = "import sys, indexer; print([name for name in sys.modules if name.startswith(('indexer.', 'whoosh'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_plain_recall_imports_no_entry_cache_or_verification_code(ws, root):
    code = "import sys, indexer; ws = indexer.Workspace(sys.argv[1]); "
    code += "ws.recall('restic?'); ws.observe('At 02:30.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, root], text=True).split()
    slow = {"indexer.verify", "indexer.cache", "indexer.entries", "sqlite3", "jsonschema"}
    assert all(map(find_spec, slow)), "A module has been renamed, so its absence would prove nothing."
    assert not slow.intersection(loaded)
