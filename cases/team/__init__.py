"""Who works on a case, and what they are told of it."""
