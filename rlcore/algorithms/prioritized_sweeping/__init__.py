"""Prioritized sweeping."""
