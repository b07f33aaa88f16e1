"""The practice installation: drawn people, their gallery and the cases about them."""
