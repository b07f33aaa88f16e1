"""Benchmarks of the whole application."""
