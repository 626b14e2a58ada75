"""Commands on the workspace as a whole: init, sync, restore, eject, and the switch for recall by meaning."""
