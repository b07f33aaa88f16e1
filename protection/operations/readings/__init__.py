"""The present state of the queues, the workers, the machine and the backups."""
