"""What a client is searched for with, and its approval."""
