"""Takes a mail apart, in a process of its own. Nothing here imports Django."""
