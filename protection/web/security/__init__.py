"""What is checked on every request, and added to every response."""
