"""Optional recall by meaning. All but `choice` needs the extra, and is loaded only by a process that embeds."""
