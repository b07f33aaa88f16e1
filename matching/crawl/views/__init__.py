"""Staff pages for sources and their skills."""
