"""Up to four methods side by side, and the statistics that say which won."""

from rlui.live.playground import compare_page

compare_page("compare")
