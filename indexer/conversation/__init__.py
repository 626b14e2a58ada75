"""What an agent asks in a conversation: its opening, each turn, the topic, and look-ups."""
