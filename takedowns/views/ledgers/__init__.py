"""Moving in, in the portal."""
