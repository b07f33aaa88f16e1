"""Requests to one host. This code runs in threads of its own, so it never touches the database."""
