"""What a benchmark runs in a process of its own, and the sites that it crawls."""
