"""Accounts, roles, the second factor and API tokens."""
