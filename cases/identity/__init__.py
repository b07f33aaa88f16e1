"""The photos of a client's face, and the two people who vouch for them."""
