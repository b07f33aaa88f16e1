"""Faces that are turned or covered: telling which, and drawing the covers on a client's own photos."""
