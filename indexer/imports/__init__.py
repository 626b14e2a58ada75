"""Entries that arrive from an export or from somebody else, and the export itself."""
