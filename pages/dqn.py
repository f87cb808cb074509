"""One member of the DQN family, or linear SARSA, in detail."""

from rlui.live import charts
from rlui.live.opening import DQN
from rlui.live.playground import single_page

single_page(DQN, charts.DQN)
