"""Takes a text out of the workspace and out of every copy that memidx made."""
