"""What tabular methods share, in NumPy and Numba. Section numbers refer to Sutton & Barto, 2nd edition.

An update rule is a module in an algorithm's folder:

- `learn(agent, memory, step)` learns from one step of one seed, and returns its error. It passes the terms of its
  update to `recording.record`, and `explain.py` in the same folder formats them (see `rlcore.tabular.explain`).
- `new_memory(q, settings)`, if it keeps more than its table, makes that for all seeds: a NamedTuple of arrays with a
  leading seed axis, with the methods of `memory.Memory`. `learn` sees one seed's part.
- `on_manual_action(memory, explores)`, if it has one, is called when a person replaces the next action.
"""
