"""The locations that should come down: opening, importing, viewing and rechecking them."""
