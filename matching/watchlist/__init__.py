"""The pictures, videos and hashes whose copies are searched for."""
