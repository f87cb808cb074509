"""Torch's device and thread count."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def find_device(name: str) -> torch.device:
    found = torch.accelerator.current_accelerator(check_available=True) if name != "cpu" else None
    if name not in ("cpu", "auto") and (found is None or found.type != name):
        raise ValueError(f"device = {name!r}, but torch finds no such GPU here. Use 'auto' or 'cpu'.")
    return found or torch.device("cpu")


@contextmanager
def torch_threads(count: int | None) -> Iterator[None]:
    """Set torch's thread count, and restore it afterwards, since it belongs to the program that calls us."""
    before = torch.get_num_threads()
    if count is None or count == before:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
