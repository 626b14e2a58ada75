"""Settings, the folders that hold private state, and the templates."""
