"""The second tier: a real browser, for pages that scripts draw."""
