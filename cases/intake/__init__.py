"""The public form, from its first step to a new case."""
