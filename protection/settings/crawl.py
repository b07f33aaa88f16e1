"""The crawler and the scratch store."""
