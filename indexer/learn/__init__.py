"""Things to remember that are found in messages."""
