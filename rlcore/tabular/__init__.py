"""What tabular methods share, in NumPy and Numba. Section numbers refer to Sutton & Barto, 2nd edition.

An update rule is a module with `learn(agent, memory, step)`, which returns the size of its error. If it needs memory
of its own it also has `remember(q, settings)`, where `q` is the starting table of every seed. That gives a tuple of
arrays with a leading seed axis, of which `learn` sees one seed's part.
"""
