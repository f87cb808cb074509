"""One algorithm for continuous actions, in detail."""

from rlui.live import charts
from rlui.live.opening import CONTINUOUS
from rlui.live.playground import single_page

single_page(CONTINUOUS, charts.POLICY)
