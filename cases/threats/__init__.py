"""Threats to post or send a client's images: the record, the checklist, and what waits for staff."""
