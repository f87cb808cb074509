"""Distributed PPO."""
