"""Characters, words and tokens. Nothing here knows about files or workspaces."""
