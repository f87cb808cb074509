"""What `import rlcore` offers for training: `train`, `run`, `save`, `load` and `resume`."""
