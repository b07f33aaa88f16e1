"""The evidence of threats."""
