"""What the benchmarks share: their result, their material and their baselines."""
