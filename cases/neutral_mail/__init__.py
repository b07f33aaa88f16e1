"""The mail that tells a client that a message is waiting, and tells anybody else who reads it nothing."""
