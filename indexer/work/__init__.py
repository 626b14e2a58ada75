"""Memory while the agent works: the lines that a tool call brings up, and where the last session left off."""
