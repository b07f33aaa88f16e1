"""Who looks at which candidate, and how much they see."""
