"""The Streamlit parts that pages share, and the server around them."""

import os

# A history or a replay buffer is written at one offset for each seed. With huge pages, its first steps would commit
# all of its memory, and block other threads meanwhile. NumPy reads this when it is imported.
os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
