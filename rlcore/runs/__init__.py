"""Running experiments: to the end for Python, or in the background for the app."""
