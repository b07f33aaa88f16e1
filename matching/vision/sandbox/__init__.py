"""The processes that untrusted media is decoded in, and the pipe to them."""
