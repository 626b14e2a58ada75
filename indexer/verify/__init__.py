"""Verified memory: results in short-term memory, the judging by which they become entries, and their re-checking."""
