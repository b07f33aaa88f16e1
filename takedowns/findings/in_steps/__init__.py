"""What is done to thousands of findings, a few hundred to a transaction."""
