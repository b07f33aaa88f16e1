"""Importing this registers the nightly backup with the ledger."""

from protection.backup import nightly

__all__ = ["nightly"]
