"""Watkins's Q(λ)."""
