"""Keeps MEMORY.md a bounded index, and every change to it reversible."""
