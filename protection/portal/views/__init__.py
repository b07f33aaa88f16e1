"""Today, the settings, the audit log, failed jobs and the API reference."""
