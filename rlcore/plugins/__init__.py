"""Plugins: the algorithms and environments that users write themselves."""
