"""The pages for admins, and the addresses for monitoring."""
