"""Genetic search."""
