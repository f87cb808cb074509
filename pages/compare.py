"""Up to four algorithms side by side, with a statistical comparison."""

from rlui.live.playground import compare_page

compare_page("compare")
