"""Two to four methods side by side."""

from rlui import charts
from rlui.live import live_view
from rlui.sidebar import compare_sidebar

live_view("compare", compare_sidebar("compare"), charts.COMPARE, detailed=False)
