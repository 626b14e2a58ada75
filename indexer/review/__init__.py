"""The weekly review: proposals with their evidence, and the one way that they are applied."""
