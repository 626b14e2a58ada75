"""Tiers of cache for tool results, and guarded calls of the tools themselves."""
