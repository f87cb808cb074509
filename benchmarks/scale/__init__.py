"""Every job at its usual size and at ten times that. `python -m benchmarks.scale` writes results/scale.md."""
