"""Double Q-learning."""
