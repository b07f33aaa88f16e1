"""The portal pages of removal work."""
