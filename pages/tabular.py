"""One tabular algorithm, in detail."""

from rlui.live import charts
from rlui.live.opening import TABULAR
from rlui.live.playground import single_page

single_page(TABULAR, charts.TABULAR)
