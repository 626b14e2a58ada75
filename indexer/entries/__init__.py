"""Typed memories: their rules, and the one gate that every write of one passes."""
