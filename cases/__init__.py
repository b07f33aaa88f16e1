"""Intake, consent, the identity check, photos, retention and erasure."""
