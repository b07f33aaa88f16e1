"""Making and changing accounts, and inviting people to them."""
