"""Benchmarks of the engine, the crawler and the whole search."""
