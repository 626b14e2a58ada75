"""Branches of memory: forks, merges, and the graph of first-hand entries."""
