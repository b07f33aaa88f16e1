"""Notices and evidence."""
