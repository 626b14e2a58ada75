"""From the files of a workspace to its topics and blocks."""
