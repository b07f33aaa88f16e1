"""Decoding, scaling and encoding pictures."""
