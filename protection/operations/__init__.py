"""Running the installation: probes, metrics, the operations page, warnings and webhooks."""
