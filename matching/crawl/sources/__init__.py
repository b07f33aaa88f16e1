"""The sites that a supervisor approved, and how their search is going."""
