"""References, scanning, candidates and review."""
