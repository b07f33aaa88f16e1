"""The client's copy of their data, retention and erasure."""
