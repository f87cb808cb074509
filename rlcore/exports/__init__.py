"""Statistics, figures and files, made from the results of runs."""

from rlcore.exports.comparison import Comparison, compare
from rlcore.exports.formats import export, plot

__all__ = ["Comparison", "compare", "export", "plot"]
