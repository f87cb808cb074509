"""Actor-critic."""
