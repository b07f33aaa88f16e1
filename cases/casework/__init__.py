"""The daily work on a case: its state, details, notes, messages and history."""
