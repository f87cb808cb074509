"""Converting an observation to the type that its space declares."""

from typing import Any

import numpy as np


def cast_exactly(observation: Any, dtype: Any) -> np.ndarray:
    """A new array. Floats may be rounded, but a whole type takes only its own values: NumPy would turn 0.7 into 0."""
    values = np.asarray(observation)
    if values.dtype == dtype or np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    with np.errstate(invalid="ignore"):
        cast = values.astype(dtype)
    if (wrong := cast != values).any():
        raise ValueError(
            f"{values[wrong][0]} would become {cast[wrong][0]} as {np.dtype(dtype)}. "
            "Declare the space with a dtype and bounds that hold it, such as float32."
        )
    return cast
