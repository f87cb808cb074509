"""Observations of any space, flattened for networks and labelled for plots."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial, reduce
from operator import getitem
from typing import Any, cast
from zlib import crc32

import numpy as np
from gymnasium import Space, spaces

from rlcore.envs.spaces.casting import cast_exactly

TEXT_FEATURES = 128

Keys = tuple[Any, ...]  # the path to one part of a nested observation


def leaves(space: Space[Any], keys: Keys = ()) -> Iterator[tuple[Keys, Space[Any]]]:
    """The parts of a space that are neither Dicts nor Tuples."""
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        yield keys, space
        return
    for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
        yield from leaves(part, (*keys, key))


def part_of(observation: Any, keys: Keys) -> Any:
    return reduce(getitem, keys, observation)


def is_text(space: Space[Any]) -> bool:
    return space.dtype is not None and space.dtype.kind == "U"


def flattened(space: Space[Any]) -> tuple[spaces.Box, Callable[[Any], Any]] | None:
    """The flat space, and a function that flattens an observation. None if its observations have no fixed size."""
    if isinstance(space, spaces.Box):
        return cast("spaces.Box", spaces.flatten_space(space)), np.asarray
    parts = list(leaves(space))
    if not all(is_text(part) or part.is_np_flattenable for _, part in parts):
        return None
    flat: Any = spaces.flatten_space(
        spaces.Tuple(spaces.MultiBinary(TEXT_FEATURES) if is_text(part) else part for _, part in parts)
    )
    readers = [(keys, _text_features if is_text(part) else partial(_flat_part, part)) for keys, part in parts]
    return flat, lambda observation: np.concatenate([read(part_of(observation, keys)) for keys, read in readers])


def _flat_part(space: Space[Any], part: Any) -> Any:
    is_array = isinstance(space, spaces.Box | spaces.MultiBinary)
    return cast_exactly(part, space.dtype).ravel() if is_array else spaces.flatten(space, part)


def entry_names(space: Space[Any]) -> list[str]:
    """A name for each of `entries`."""
    names = []
    for keys, part in numeric_parts(space):
        stem = ".".join(map(str, keys)) if keys and isinstance(keys[0], str) else "".join(f"[{key}]" for key in keys)
        stem = stem if stem[:1] not in ("", "[") else f"s{stem}"
        names += [f"{stem}[{', '.join(map(str, at))}]" if at else stem for at in np.ndindex(part.shape or ())]
    return names


def entries(space: Space[Any], observation: Any) -> np.ndarray:
    """The numbers in an observation."""
    return np.concatenate([[], *(np.ravel(part_of(observation, keys)) for keys, _ in numeric_parts(space))])


def words(space: Space[Any], observation: Any) -> str:
    """The text in an observation, such as a mission."""
    return " ".join(str(part_of(observation, keys)) for keys, part in leaves(space) if is_text(part))


def numeric_parts(space: Space[Any]) -> list[tuple[Keys, Space[Any]]]:
    """The smallest parts first, so that a large one does not crowd them out of a plot."""
    parts = [(keys, part) for keys, part in leaves(space) if part.shape is not None and not is_text(part)]
    return sorted(parts, key=lambda each: np.prod(each[1].shape or ()) > 8)


@lru_cache(maxsize=4096)
def _text_features(text: str) -> np.ndarray:
    """A hashed bag of words. Each word also sets a feature for its position, so that order matters."""
    features = np.zeros(TEXT_FEATURES, np.int8)
    for place, word in enumerate(text.lower().split()):
        features[[crc32(token.encode()) % TEXT_FEATURES for token in (word, f"{place} {word}")]] = 1
    return features
