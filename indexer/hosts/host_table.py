"""A row for each host: whether it keeps what a hook adds, and how much text it takes from a hook and of MEMORY.md."""

from collections.abc import Callable
from typing import NamedTuple

from indexer.notes.host_loading import (
    CLAUDE_CODE,
    CODEX,
    LOADING,
    OPENCLAW,
    claude_loads_whole,
    openclaw_loads_whole,
)
from indexer.text.size import utf16_units


class Host(NamedTuple):
    title: str
    hook_fits: Callable[[str], bool]  # Whether a hook's text reaches the model uncut.
    keeps_injections: bool  # Injected text stays in the history until compaction.
    index_cap: str  # In words, for `doctor`.
    index_fits: Callable[[str], bool]  # Whether MEMORY.md reaches the model uncut.


def _fits_claude_hook(text: str) -> bool:
    return utf16_units(text) <= 10_000


def _fits_openclaw_hook(text: str) -> bool:
    return utf16_units(text) <= 50_000


def _fits_codex_hook(text: str) -> bool:
    return len(text.encode("utf-8", "replace")) <= 10_000


def _host(name: str, hook_fits: Callable[[str], bool], index_cap: str, index_fits: Callable[[str], bool]) -> Host:
    return Host(LOADING[name].title, hook_fits, LOADING[name].keeps_injections, index_cap, index_fits)


HOSTS = {
    CLAUDE_CODE: _host(CLAUDE_CODE, _fits_claude_hook, "200 lines and 25,000 characters", claude_loads_whole),
    # Codex has no memory file, so the index reaches it through the hook.
    CODEX: _host(CODEX, _fits_codex_hook, "10,000 bytes", _fits_codex_hook),
    OPENCLAW: _host(OPENCLAW, _fits_openclaw_hook, "20,000 characters", openclaw_loads_whole),
}
