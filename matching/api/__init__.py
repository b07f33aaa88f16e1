"""The API for candidates and for a case's search."""
