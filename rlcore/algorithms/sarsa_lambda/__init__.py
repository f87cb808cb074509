"""SARSA(λ)."""
