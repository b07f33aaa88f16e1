"""Searching faces that were crawled before a client was approved."""
