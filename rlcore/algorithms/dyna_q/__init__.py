"""Dyna-Q."""
