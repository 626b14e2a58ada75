"""The weekly review, and the commands that steer or explain recall: `pin`, `mute`, `why` and `replay`."""
