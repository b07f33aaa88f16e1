"""The processes in which a site's documents are parsed."""
