"""Backups that restore into any database and file store, in this release or a later one."""
