"""Algorithms and environments that users bring."""
