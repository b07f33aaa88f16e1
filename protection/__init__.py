"""Settings, wiring and the base packages."""
