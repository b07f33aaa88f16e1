"""The public pages: the intake form and the client's own page."""
