"""Signing in, the second factor, sessions, and which pages a session opens."""
