"""Moving in, through the API."""
