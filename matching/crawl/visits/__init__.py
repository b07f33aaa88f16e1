"""The first tier: fetching from one host at a time over HTTP, and recording the results."""
