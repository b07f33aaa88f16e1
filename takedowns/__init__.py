"""Findings, evidence, notices and rechecks."""
