"""Measures the recognition of copies."""
