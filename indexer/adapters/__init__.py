"""One module for each agent host, which alone knows its payloads, settings and files, and what those share."""
