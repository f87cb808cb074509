"""Gymnasium environments, and their exact transition tables where those are known."""
