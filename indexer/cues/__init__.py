"""Cues: the words by which a passage will be asked for, and that it lacks. The user's own model writes them."""
