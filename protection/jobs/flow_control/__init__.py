"""Matches the pace of fetching to the pace of analysis."""
