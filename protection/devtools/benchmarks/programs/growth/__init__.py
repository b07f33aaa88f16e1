"""The parts of the `growth` benchmark. Each has `comparisons(options)`, and is its own program."""
