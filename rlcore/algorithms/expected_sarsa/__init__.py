"""Expected SARSA."""
