"""Recall by meaning. `engine`, `model` and `vectors` need the extra, and load only where text is embedded."""
