"""The mail that recipients send back, and our answers to it."""
