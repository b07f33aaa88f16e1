"""Stores clients’ histories in the ordinary rows, with their own dates."""
