"""The practice installation: drawn people, the sites that show them, and the cases about them."""
