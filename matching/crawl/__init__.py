"""Sources, the frontier, and the three tiers that find media: HTTP, a browser, and skills."""
