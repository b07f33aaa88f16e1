"""Compares fetched media with every client, and records what matched."""
