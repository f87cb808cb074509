"""What can be made from finished or frozen runs: statistics, figures and files."""

from rlcore.exports.comparison import Comparison, compare
from rlcore.exports.formats import export, plot

__all__ = ["Comparison", "compare", "export", "plot"]
