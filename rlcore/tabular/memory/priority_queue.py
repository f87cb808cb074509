"""A priority queue over the numbers 0 … n − 1, each held at most once, in fixed memory."""

from typing import NamedTuple

import numpy as np

from rlcore.core.jit import compiled
from rlcore.core.state_io import StateIO
from rlcore.tabular.memory import lists_each_once


class PriorityQueue(NamedTuple):
    priority: np.ndarray  # of each item; 0 when it is not queued
    slot: np.ndarray  # where each queued item is in `items`
    items: np.ndarray  # a binary max-heap
    size: np.ndarray  # (1,)

    def declare_state(self, io: StateIO) -> None:
        n_items = self.items.shape[1]
        io.keep("priority", self.priority)
        io.keep("size", self.size[:, 0], below=n_items + 1)
        io.keep("items", self.items, below=n_items)
        if io.restoring:
            io.require(
                lists_each_once(self.items, self.size, self.priority != 0), "items do not match their priorities"
            )
            seeds, slots = np.nonzero(np.arange(n_items) < self.size)
            self.slot[seeds, self.items[seeds, slots]] = slots


def new_queue(seeds: int, n_items: int) -> PriorityQueue:
    slots = (seeds, n_items)
    return PriorityQueue(
        np.zeros(slots), np.zeros(slots, np.int32), np.zeros(slots, np.int32), np.zeros((seeds, 1), np.int64)
    )


@compiled
def insert(queue: PriorityQueue, item: int, priority: float) -> None:
    """Queue an item, or raise its priority if it is queued lower."""
    if priority <= queue.priority[item]:
        return
    if queue.priority[item] == 0:
        queue.slot[item] = queue.size[0]
        queue.size[0] += 1
    queue.priority[item], slot = priority, queue.slot[item]
    while slot > 0 and queue.priority[queue.items[(slot - 1) // 2]] < priority:
        _place(queue, queue.items[(slot - 1) // 2], slot)
        slot = (slot - 1) // 2
    _place(queue, item, slot)


@compiled
def pop(queue: PriorityQueue) -> int:
    queue.size[0] -= 1
    top, sinking, slot = queue.items[0], queue.items[queue.size[0]], 0
    while 2 * slot + 1 < queue.size[0]:
        child = 2 * slot + 1
        if child + 1 < queue.size[0]:  # which child is larger cannot be predicted, so adding beats branching
            child += queue.priority[queue.items[child + 1]] > queue.priority[queue.items[child]]
        if queue.priority[queue.items[child]] <= queue.priority[sinking]:
            break
        _place(queue, queue.items[child], slot)
        slot = child
    _place(queue, sinking, slot)
    queue.priority[top] = 0
    return top


@compiled
def _place(queue: PriorityQueue, item: int, slot: int) -> None:
    queue.items[slot], queue.slot[item] = item, slot
