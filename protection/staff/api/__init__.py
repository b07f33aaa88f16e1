"""What every API route shares: its base view, its token and its schema."""
