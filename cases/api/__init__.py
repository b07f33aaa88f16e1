"""The API for cases. Each view parses, calls one domain function and answers."""
