"""The latest update of a table, as a worked example.

Kernels write nothing down for this. A copy of the first seed takes the step again, and the example is worked out
from its state just before.
"""
