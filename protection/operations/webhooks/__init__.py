"""Telling other systems of events, by id."""
