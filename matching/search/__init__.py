"""What is searched for: each client's references, and the model and calibration behind them."""
