"""Entries, the typed memories: reading and finding them, the rules for changing them, and the writing of a change."""
