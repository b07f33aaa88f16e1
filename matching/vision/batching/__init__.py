"""Many pictures in few runs of fixed shapes, as a GPU needs. It runs on a CPU too."""
