"""Fetching analysed files again, for what has come to be looked for since."""
