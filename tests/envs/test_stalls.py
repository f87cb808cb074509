import subprocess
import sys

# Freeing a thread-local takes the lock that Python 3.11 holds while it reads the frames of all threads.
COLLECTING_WHILE_LOOKING = """
import gc, threading
from rlcore.envs.user.stalls import StallDetector

detector = StallDetector(threading.current_thread())
for threshold in range(1, 20):
    gc.collect(0)
    cycle = [threading.local()]
    cycle.append(cycle)
    del cycle
    gc.set_threshold(threshold)
    assert detector.look() is None
assert gc.isenabled()
"""


def test_garbage_collection_cannot_deadlock_a_look_at_another_thread():
    assert subprocess.run([sys.executable, "-c", COLLECTING_WHILE_LOOKING], timeout=60, check=False).returncode == 0
