"""The native engine: it records the torch operators of a function once, and replays them in compiled code.

On small networks torch spends most of its time on Python and on autograd's bookkeeping, which are the same at every
call. `recording` and `operators` turn a function into instructions, `assembly` lays those out in memory, and
`interpreter` runs them. Shapes and addresses are data, so the interpreter is compiled once for an installation.
"""
