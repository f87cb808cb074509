"""Hyperparameter sweeps: their jobs, where those run, the journal that lets them resume, and their results."""
