"""Saving and opening runs and experiments.

A run is saved by `saved_run.save`: `run_state` collects its arrays, `about` its metadata and `documents` its
experiment, and `archive` writes the file. `store` is the folder of saved runs, and `checkpoints` saves long runs there.
"""
