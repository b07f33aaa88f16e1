"""Findings, evidence, notices and rechecks."""

import protection  # noqa: F401 - keeps this app's old module paths importable
