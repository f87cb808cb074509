"""The live view of a run, and the pages around it."""
