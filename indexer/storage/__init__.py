"""Safe writes, locks, history and git."""
