"""Keys, encrypted fields and encrypted files."""
