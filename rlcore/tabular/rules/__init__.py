"""One module per update rule. Section numbers refer to Sutton & Barto, 2nd edition.

A rule has `learn(agent, memory, step)`, which returns the size of its error. If it needs memory of
its own it also has `remember(q, settings)`, where `q` is the starting table of every seed. That gives a
tuple of arrays with a leading seed axis, of which `learn` sees one seed's part.
"""
