"""What an experiment is: algorithms, settings, worlds and presets. Nothing here trains."""
