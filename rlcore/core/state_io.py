"""One description of an object's state serves to save it and to restore it, so the two cannot drift apart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Self, TypeVar

import numpy as np

Arrays = Mapping[str, np.ndarray]
Number = TypeVar("Number", int, float)
MAX_COUNT = 10**15
FORMAT = 2  # of saved runs


class Damaged(ValueError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"This is not a saved run, or it is damaged: {cause}. Use another copy, if there is one.")


class StateIO:
    """When saving, each method stores what it is given. When restoring, it returns or fills in what was stored.

    What is restored must have the shape and the type of what is given. Signed integers, and any numbers for which
    `below` is given, must also lie in `least` ≤ x < `below`: compiled code uses them as indices, unchecked.
    """

    format = FORMAT  # a section's owner lowers it if the file is older

    def __init__(self, stored: Arrays | None = None) -> None:
        self.restoring = stored is not None
        self.arrays: Any = {} if stored is None else stored
        self._prefix = ""

    def __truediv__(self, name: object) -> Self:
        """The section with this name."""
        section = copy(self)
        section._prefix = f"{self._prefix}{name}/"
        return section

    @property
    def is_empty(self) -> bool:
        return not any(name.startswith(self._prefix) for name in self.arrays)

    def has(self, name: str) -> bool:
        return self._prefix + name in self.arrays

    def value(
        self, name: str, now: Any, below: float | None = None, least: float = 0, free_axis: int | None = None
    ) -> np.ndarray:
        """An array, which may have any length along `free_axis`."""
        now = np.asarray(now)
        if not self.restoring:
            self.arrays[self._prefix + name] = now
            return now
        self.require(self.has(name), f"{name} is missing")
        return self._checked(name, self.arrays[self._prefix + name], now, below, least, free_axis)

    def _checked(
        self, name: str, stored: np.ndarray, now: np.ndarray, below: float | None, least: float, free_axis: int | None
    ) -> np.ndarray:
        shapes = [[size for axis, size in enumerate(each.shape) if axis != free_axis] for each in (stored, now)]
        fits = (stored.dtype, stored.ndim, shapes[0]) == (now.dtype, now.ndim, shapes[1])
        self.require(fits, f"{name} does not fit the experiment and its environment")
        if stored.size and (below is not None or stored.dtype.kind == "i"):
            within = least <= stored.min() and stored.max() < (MAX_COUNT if below is None else below)
            self.require(within, f"{name} is out of range")
        return np.asarray(stored, order="C")

    def keep(self, name: str, live: np.ndarray | list[Any], below: float | None = None, least: float = 0) -> None:
        """An array or a list, which is restored in place."""
        stored = self.value(name, live, below, least)
        if self.restoring:
            live[:] = stored.tolist() if isinstance(live, list) else stored

    def number(self, name: str, now: Number, below: float | None = None, least: float = 0) -> Number:
        return self.value(name, now, below, least).item()

    def lists(
        self, name: str, rows: Sequence[Any], dtype: Any, shape: tuple[int, ...] = (), below: int | None = None
    ) -> list[np.ndarray]:
        """A fixed number of lists, each of any length. `shape` is that of one item."""
        lengths = self.value(f"{name}/lengths", np.array([len(row) for row in rows], np.int64))
        joined = np.concatenate([np.asarray(row, dtype).reshape(-1, *shape) for row in (*rows, ())])
        items = self.value(f"{name}/items", joined, below, free_axis=0)
        self.require(sum(lengths.tolist()) == len(items), f"{name} has the wrong length")
        return np.split(items.copy(), lengths.cumsum())[:-1]

    def text(self, name: str, now: str) -> str:
        stored = self.value(name, np.frombuffer(now.encode(errors="replace"), np.uint8), free_axis=0)
        return stored.tobytes().decode(errors="replace")

    def points(self, name: str, now: np.ndarray) -> np.ndarray:
        """Records shaped (seeds, points), as an array for each curve. One that was not measured then is NaN."""
        count = self.value(f"{name}/x", now["x"], MAX_COUNT, free_axis=1).shape[1]
        points = np.full((len(now), count), np.nan, now.dtype) if self.restoring else now
        for curve in now.dtype.names or ():
            if not self.restoring or self.has(f"{name}/{curve}"):
                self.keep(f"{name}/{curve}", points[curve])
        return points

    def everything(self, now: Arrays) -> Arrays:
        """All the arrays of this section, unchecked, for another `StateIO` to read."""
        if not self.restoring:
            self.arrays |= {self._prefix + name: array for name, array in now.items()}
        names = [name for name in self.arrays if name.startswith(self._prefix)]
        return {name.removeprefix(self._prefix): self.arrays[name] for name in names}

    def of_seeds(self, declarations: Iterable[Callable[["SeedIO"], object]]) -> None:
        """Let each seed declare its own state. The file has one array for each name, with a row for each seed."""
        parts: dict[str, list[np.ndarray]] = defaultdict(list)
        seed_io = SeedIO(self, parts)
        for declare in declarations:
            declare(seed_io)
        for name, of_seeds in parts.items():
            if self.restoring and len(of_seeds[0]):
                raise Damaged(f"{name} does not fit the experiment and its environment")
            if not self.restoring:
                self.arrays[name] = _joined(of_seeds)

    def require(self, holds: Any, fault: str) -> None:
        if self.restoring and not holds:
            raise Damaged(self._prefix + fault)


class SeedIO(StateIO):
    """One seed's rows of the arrays. Where seeds have arrays of different lengths, the shorter are padded with 0."""

    def __init__(self, whole: StateIO, parts: dict[str, list[np.ndarray]]) -> None:
        vars(self).update(vars(whole))
        self._parts = parts  # when saving, each seed's rows; when restoring, the rows that no seed has taken yet
        self._has_rows = False

    @property
    def rows(self) -> Self:
        """For arrays whose first axis is already one of rows, such as a seed's environments. They get no other."""
        section = copy(self)
        section._has_rows = True
        return section

    def value(
        self, name: str, now: Any, below: float | None = None, least: float = 0, free_axis: int | None = None
    ) -> np.ndarray:
        now = np.asarray(now)
        if not self._has_rows:
            return self.rows.value(name, now[None], below, least, None if free_axis is None else free_axis + 1)[0, ...]
        parts = self._parts[self._prefix + name]
        if not self.restoring:
            parts.append(now)
            return now
        self.require(self.has(name), f"{name} is missing")
        left = parts.pop() if parts else np.atleast_1d(self.arrays[self._prefix + name])
        parts.append(left[len(now) :])
        return self._checked(name, left[: len(now)], now, below, least, free_axis)

    def lists(
        self, name: str, rows: Sequence[Any], dtype: Any, shape: tuple[int, ...] = (), below: int | None = None
    ) -> list[np.ndarray]:
        lengths = self.rows.value(f"{name}/lengths", np.array([len(row) for row in rows], np.int64), MAX_COUNT // 10**6)
        joined = np.concatenate([np.asarray(row, dtype).reshape(-1, *shape) for row in (*rows, ())])
        like = np.broadcast_to(np.zeros(shape, dtype), (lengths.sum(), *shape)) if self.restoring else joined
        return np.split(self.rows.value(f"{name}/items", like, below).copy(), lengths.cumsum())[:-1]

    def converted(self, name: str, live: np.ndarray, dtype: Any, below: float | None = None) -> None:
        """As `keep`, for an array that the file holds in another type."""
        stored = self.value(name, live.astype(dtype, copy=False), below)
        if self.restoring:
            live[...] = stored

    def first_rows(self, name: str, now: np.ndarray, count: int | None, below: float | None = None) -> np.ndarray:
        """The first `count` rows of an array, or all. When restoring, `now` gives only the type and a row's shape."""
        stored = self.value(name, now[:count], below, free_axis=0)
        self.require(len(stored) >= (count or 0), f"{name} is too short")
        return stored[:count]


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    if len({part.shape[1:] for part in parts}) > 1:
        longest, others = max(part.shape[1] for part in parts), [(0, 0)] * (parts[0].ndim - 2)
        parts = [np.pad(part, [(0, 0), (0, longest - part.shape[1]), *others]) for part in parts]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
