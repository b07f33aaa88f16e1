"""For developers: benchmarks, the demo and the translation catalogues."""
