"""The one process that holds the GPU, and the analysis processes that feed it."""
