"""Plugs memidx into agent hosts: their hooks, their settings, and MCP."""
