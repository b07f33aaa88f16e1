"""How the scheduler and the workers wait for work at next to no cost."""
