"""Forms, for staff and for clients."""
