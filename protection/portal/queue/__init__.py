"""Today: one queue of all that waits for a member of staff, from every app."""
