"""The ledger of pending work. Celery carries the work; the database remembers it."""
