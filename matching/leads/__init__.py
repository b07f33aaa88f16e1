"""Candidates that only their page links to a client: by a term, or by a confirmed picture beside them."""
