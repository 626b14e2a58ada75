"""A turn: what to recall for a message, and what the conversation is about."""
