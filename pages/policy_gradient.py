"""One policy-gradient or actor-critic method, in detail."""

from rlui.live import charts
from rlui.live.opening import POLICY_GRADIENT
from rlui.live.playground import single_page

single_page(POLICY_GRADIENT, charts.POLICY)
