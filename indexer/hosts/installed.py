"""Which hosts this user has. None is started to find out."""

import os
import shutil
from pathlib import Path

from indexer import places
from indexer.hosts import openclaw_settings
from indexer.notes.host_loading import CLAUDE_CODE, CODEX, OPENCLAW
from indexer.notes.instruction_files import codex_home

_PROGRAMS = {CLAUDE_CODE: "claude", CODEX: "codex", OPENCLAW: "openclaw"}


def has_settings_folder(host: str) -> bool:
    openclaws = openclaw_settings.config_file().parent
    return os.path.isdir({CLAUDE_CODE: Path(places.claude_home()), CODEX: codex_home(), OPENCLAW: openclaws}[host])


def installed_hosts() -> list[str]:
    return [host for host, program in _PROGRAMS.items() if has_settings_folder(host) or shutil.which(program)]
