"""Hosts' logs and tool calls, read as turns."""
