"""Linear SARSA."""
