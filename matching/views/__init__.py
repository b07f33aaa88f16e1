"""The pages of review, of a case's search, and of the admin's settings."""
