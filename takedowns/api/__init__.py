"""The API for findings, evidence, recipients and notices."""
