"""References, scanning, candidates and review."""

import protection  # noqa: F401 - keeps this app's old module paths importable
