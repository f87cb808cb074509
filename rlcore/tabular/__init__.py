"""Dynamic programming and table learners, in NumPy and Numba."""
