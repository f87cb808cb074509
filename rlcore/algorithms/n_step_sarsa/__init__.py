"""n-step SARSA."""
