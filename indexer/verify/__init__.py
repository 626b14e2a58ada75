"""Verified memory: short-term results, the gate that they pass to become entries, and their re-checking."""
