"""A priority queue over the numbers 0 … n − 1, each held at most once, in fixed memory."""

from typing import NamedTuple

import numpy as np

from rlcore.tabular.compiling import compiled


class PriorityQueue(NamedTuple):
    priority: np.ndarray  # of each item; 0 when it is not queued
    slot: np.ndarray  # where each queued item is in `items`
    items: np.ndarray  # a binary max-heap
    size: np.ndarray  # (1,)


def new_heap(seeds: int, n_items: int) -> PriorityQueue:
    slots = (seeds, n_items)
    return PriorityQueue(
        np.zeros(slots), np.zeros(slots, np.int32), np.zeros(slots, np.int32), np.zeros((seeds, 1), np.int64)
    )


@compiled
def offer(heap: PriorityQueue, item: int, priority: float) -> None:
    """Queue an item, or raise its priority if it is queued lower."""
    if priority <= heap.priority[item]:
        return
    if heap.priority[item] == 0:
        heap.slot[item] = heap.size[0]
        heap.size[0] += 1
    heap.priority[item], slot = priority, heap.slot[item]
    while slot > 0 and heap.priority[heap.items[(slot - 1) // 2]] < priority:
        _place(heap, heap.items[(slot - 1) // 2], slot)
        slot = (slot - 1) // 2
    _place(heap, item, slot)


@compiled
def pop(heap: PriorityQueue) -> int:
    heap.size[0] -= 1
    top, sinking, slot = heap.items[0], heap.items[heap.size[0]], 0
    while 2 * slot + 1 < heap.size[0]:
        child = 2 * slot + 1
        if child + 1 < heap.size[0]:  # which child is larger cannot be predicted, so adding beats branching
            child += heap.priority[heap.items[child + 1]] > heap.priority[heap.items[child]]
        if heap.priority[heap.items[child]] <= heap.priority[sinking]:
            break
        _place(heap, heap.items[child], slot)
        slot = child
    _place(heap, sinking, slot)
    heap.priority[top] = 0
    return top


@compiled
def _place(heap: PriorityQueue, item: int, slot: int) -> None:
    heap.items[slot], heap.slot[item] = item, slot
