"""The organisation's own details."""
