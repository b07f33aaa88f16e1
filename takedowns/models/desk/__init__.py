"""What the removal desk keeps about sites, their holdings and the pictures of a page."""
