"""Monte Carlo control and prediction."""
