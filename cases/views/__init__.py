"""The staff's pages about cases."""
