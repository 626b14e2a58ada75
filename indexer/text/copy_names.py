"""The names that sync clients and file managers give to a second copy of a file or folder."""

import re
from functools import lru_cache

_END = r"(?=(?:\.md|\.markdown)?(?:/|$))"
# Syncthing; Dropbox, Nextcloud and Seafile, in several languages; ownCloud and Nutstore; Synology; git mergetool.
_CONFLICTED = (
    r"\.sync-conflict-[\w-]+"
    r"| ?[(（\[][^()（）/]{0,80}?(?:[ck]onfli[ck]t|conflit|[衝冲]突|競合|конфликт)[^()（）/]{0,80}+[)）\]]"
    r"|[_-]conflict(?:ed)?[_-][^/.]{0,60}?\d{4}[^/.]{0,40}+|-(?:NSConflict|[衝冲]突)-[^/.]{1,80}+"
    r"|_[^_/]{1,40}_\w{3}-\d\d-\d{6}-\d{4}_\w{0,12}Conflict(?:_\d)?"
    r"|_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+"
)
# iCloud, Google Drive, OneDrive and file managers. People also choose such names themselves.
_NUMBERED = (
    r" \d{1,2}| ?\(\d{1,2}\)|(?: -)? ?(?:copy|副本|複製|拷貝)(?: \(?\d\)?)?|-(?:DESKTOP|LAPTOP|\w+-MacBook)[\w-]*+"
)


def original_of_conflict(path: str) -> str:
    """The path that a conflicted copy was made from. Any other path is given back as it is."""
    return _without(_CONFLICTED, path)


@lru_cache(maxsize=1 << 16)  # Every note's name is asked about before each prompt.
def possible_original(path: str) -> str:
    """Like `original_of_conflict`, but also takes "diary 2.md" for a copy of "diary.md"."""
    return _without(f"{_CONFLICTED}|{_NUMBERED}", path)


def _without(marks: str, path: str) -> str:
    return re.sub(rf"(?<=[^/])(?:{marks}){{1,4}}{_END}", "", path, flags=re.IGNORECASE)
