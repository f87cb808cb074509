"""What the off-policy actor-critics for continuous actions share."""
