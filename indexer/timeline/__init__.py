"""Branches of memory: forks, merges, and the graph of what was lived."""
