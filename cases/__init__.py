"""Intake, consent, the identity check, photos, retention and erasure."""

import protection  # noqa: F401 - keeps this app's old module paths importable
