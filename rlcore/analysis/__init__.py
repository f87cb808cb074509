"""Exact solutions, and what can be read from a run."""
