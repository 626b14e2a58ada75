"""The watcher: syncs within a second of a save. It only makes things faster; nothing is stale without it."""
