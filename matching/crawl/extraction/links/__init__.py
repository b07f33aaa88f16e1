"""What an address says, and how a browser asks for it."""
