"""The values that a slider stops at, and the step of a number's + and − buttons."""

from typing import Any

Schema = dict[str, Any]  # JSON Schema, of one number


def _round_numbers(lowest: float, highest: float) -> list[float]:
    """1, 2, 3 and 5 times each power of ten, for a setting that matters by its order of magnitude."""
    numbers = (float(f"{digit}e{power}") for power in range(-9, 9) for digit in (1, 2, 3, 5))
    return [number for number in numbers if lowest <= number <= highest]


_TENTHS = [0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
# Each range ends at the setting's bounds, or at values where nothing is learned.
STOPS: dict[str, list[float]] = {
    "gamma": [0, 0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.97, 0.98, 0.99, 0.995, 0.999, 1],
    "alpha": [1e-5, 1e-4, *_round_numbers(1e-3, 0.05), *_TENTHS],
    "epsilon": [0, *_round_numbers(1e-3, 0.05), *_TENTHS],
    "lam": [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 1],
    "temperature": _round_numbers(1e-3, 1000),
    "learning_rate": [1e-7, 1e-6, *_round_numbers(1e-5, 10)],
}


def slider_stops(name: str, schema: Schema, *values: float) -> list[float]:
    """With these values among them. No two read the same, since the browser tells them apart by their text."""
    usual = [stop for stop in STOPS[name] if stop or "exclusiveMinimum" not in schema]
    return sorted({f"{stop:g}": float(stop) for stop in (*usual, *values)}.values())


def step_for(size: float) -> float:
    """A round number that is at most a third of this size: 0.05 for 0.2, and 10 for 64."""
    digits, power = map(float, f"{abs(size):e}".split("e"))
    return float(f"{1 if digits >= 3 else 0.5 if digits >= 2 else 0.1}e{power:.0f}")


def number_options(schema: Schema, size: float | None) -> dict[str, Any]:
    """For `st.number_input`. `size` is a usual value, if one other than 0 is known."""
    number = int if schema["type"] == "integer" else float
    low = schema.get("minimum", schema.get("exclusiveMinimum"))
    high = schema.get("maximum", schema.get("exclusiveMaximum"))
    limits = {"min_value": None if low is None else number(low), "max_value": None if high is None else number(high)}
    if number is int:
        return limits | {"step": int(step_for(size)) if size and abs(size) >= 30 else 1}
    # Without a size: what may be negative is a value, in the units of rewards, and anything else is a small weight.
    unsized = 0.1 if low is None else 1.0 if low < 0 else 0.01
    return limits | {"step": step_for(size) if size else unsized, "format": "%g"}
