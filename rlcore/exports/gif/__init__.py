"""A GIF of an agent playing."""
