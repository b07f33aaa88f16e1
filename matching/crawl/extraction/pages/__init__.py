"""What a page's layout says: where it leads, what is furniture, and whether it has a player."""
