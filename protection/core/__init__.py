"""What every package may use: refusals, hooks, logs and the parser of typed addresses."""
