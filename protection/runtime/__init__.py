"""Starting an installation: its folder and tables, the two ways to run it, and its self-check."""
