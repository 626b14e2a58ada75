"""Every store that memidx keeps outside a workspace, and how `forget` purges it.

The tests fail if a file appears in the state or the cache folder that is not on this list.
"""

from collections.abc import Callable
from typing import NamedTuple

from indexer.forget import purges
from indexer.forget.purges import Forgetting

STATE = "state"  # The workspace's own folder under ~/.local/state/memidx.
CACHE = "cache"  # The workspace's own folder under ~/.cache/memidx.
SHARED_STATE = "shared state"  # ~/.local/state/memidx itself.


class Store(NamedTuple):
    folder: str
    files: str  # Patterns as in fnmatch, with spaces between.
    holds: str
    purge: Callable[[Forgetting], None]


# In the order of purging. Rewriting REVIEW.md displaces a file. The saved copies come last, since a `forget` that is
# run again learns from them what the text was.
STORES = (
    Store(SHARED_STATE, "muted/*.json", "Mutes of git-ignored notes, with hashes of their text", purges.local_mutes),
    Store(STATE, "index_cues.jsonl", "Cues of git-ignored notes, and of passages that are gone", purges.local_cues),
    Store(CACHE, "index/*", "The search index and the parsed notes, with every passage", purges.search_index),
    Store(CACHE, "vectors/*", "The passages' vectors. The engine keeps a Qdrant server in step", purges.vectors),
    Store(STATE, "review.json", "The open review, which quotes entries and messages", purges.open_review),
    Store(STATE, "proposed.json", "Agents' proposals, with their reasons and hashes of text", purges.from_agents),
    Store(STATE, "turns/*.jsonl", "The turn log, with the end of each message", purges.turn_log),
    Store(STATE, "last/*.json", "Each recent session's last request, subjects and files", purges.last_sessions),
    Store(STATE, "apart/*", "The current topic and counts of other branches and namespaces", purges.topics_of_branches),
    Store(STATE, "sessions/*.json", "Each session's windows, topic and summary", purges.sessions),
    Store(STATE, "inbox/*.json", "Messages not yet read for things to remember", purges.waiting_messages),
    Store(STATE, "short_term.db*", "Staged results, and series of their numbers", purges.short_term),
    Store(CACHE, "results.db*", "Cached tool results. Redis holds them instead, if it is named", purges.cached_results),
    Store(STATE, "displaced/*", "Files just replaced, in case a program still writes to them", purges.displaced_files),
    Store(STATE, "entries.db*", "Entries' counts and re-checks, and what waits for the review", purges.uses),
    Store(STATE, "*.damaged-* *.memidx-tmp", "Files that were set aside, or left by a crash", purges.leftovers),
    Store(STATE, "history.json copies/*", "Steps of undo and snapshots, with copies of files", purges.saved_copies),
    Store(STATE, "sent/*", "Ids and hashes of what each session's model has been sent", purges.nothing),
    Store(STATE, "checked.json replayed.json", "Hashes of blocks checked and turns replayed", purges.nothing),
    Store(STATE, "merges.json", "Ids of the git merges that were looked over", purges.nothing),
    Store(STATE, "pending_audit.json review_begun.json", "Ids of a change that is under way", purges.nothing),
    Store(STATE, "meter.db*", "The cache's counts and times", purges.nothing),
    Store(STATE, "standing", "Whether the workspace was adopted or left", purges.nothing),
    Store(STATE, "whereabouts", "Where it and its projects are, and have been", purges.nothing),
    Store(STATE, "semantic.json vectors.json", "The model in use, and where its vectors are", purges.nothing),
    Store(STATE, "hosts/* openclaw-plugin/*", "What `connect` did, with copies of hosts' settings", purges.nothing),
    Store(STATE, "hook.log* seen-*", "Why hooks failed, and when each host was last heard", purges.nothing),
    Store(SHARED_STATE, "hook.log*", "Why hooks found no workspace", purges.nothing),
    Store(SHARED_STATE, "personal*", "Where the personal memory is", purges.nothing),
    Store(SHARED_STATE, "setup/*", "What `setup` did, with copies of hosts' settings", purges.nothing),
    Store(SHARED_STATE, "watchers/*", "Which workspaces the shared watcher is asked to take on", purges.nothing),
    Store(STATE, "answered", "Hashes of the last few seconds' events, which two hooks may report", purges.nothing),
    Store(STATE, "*.lock watch.socket watch.pid", "Locks, and how to reach the watcher", purges.nothing),
    Store(CACHE, "*.lock", "Locks", purges.nothing),
)
