"""Saved runs: what is kept of each learner, the file that holds it, and the user's store of such files."""
