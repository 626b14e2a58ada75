"""Checks on the notes themselves: what contradicts, repeats, has expired or names a file that is gone."""
