"""Rendering an environment's frames."""
