"""TRPO."""
