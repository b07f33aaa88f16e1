"""A case's threat, and the admin's page for the checklist."""
