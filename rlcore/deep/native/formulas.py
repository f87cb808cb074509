"""The elementwise operators, as formulas on vectors. Booleans and integers are held as floats."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from rlcore.deep.native.vectors import FLOAT, INT, Vector

_LN2_HIGH = 0.693359375  # ln 2 in two parts, of which the first is exact in a product with a small integer
_LN2_LOW = math.log(2) - _LN2_HIGH
_EXP_RANGE = (-86.5, 88.7228)

# Coefficients, highest power first. tanh is Eigen's rational approximation, and erfinv that of Giles (2010).
_TANH_ABOVE = (-2.76076847742355e-16, 2.00018790482477e-13, -8.60467152213735e-11, 5.12229709037114e-08,
               1.48572235717979e-05, 6.37261928875436e-04, 4.89352455891786e-03)  # fmt: skip
_TANH_BELOW = (1.19825839466702e-06, 1.18534705686654e-04, 2.26843463243900e-03, 4.89352518554385e-03)
_ERFINV_CENTRE = (2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06, 0.00021858087, -0.00125372503,
                  -0.00417768164, 0.246640727, 1.50140941)  # fmt: skip
_ERFINV_TAILS = (-0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844, 0.00573950773, -0.0076224613,
                 0.00943887047, 1.00167406, 2.83297682)  # fmt: skip
_SMALLEST_MOMENT = 1e-30  # Adam's moments decay towards subnormal numbers, on which some processors are very slow


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    result = x.lift(coefficients[0])
    for coefficient in coefficients[1:]:
        result = result.times_plus(x, coefficient)
    return result


def maximum(a: Vector, b: Vector) -> Vector:
    """As in torch, a NaN wins."""
    return ((a > b) | a.differs(a)).where(a, b)


def minimum(a: Vector, b: Vector) -> Vector:
    return ((a < b) | a.differs(a)).where(a, b)


def clamp(x: Vector, low: Any, high: Any) -> Vector:
    x = (x < low).where(low, x)
    return (x > high).where(high, x)


def _small_expm1(x: Vector) -> Vector:
    """Taylor's series, for |x| up to ½ ln 2."""
    return x * _polynomial(x, [1 / math.factorial(power) for power in range(7, 0, -1)])


def exp(x: Vector) -> Vector:
    """2ⁿ eʳ, where x = n ln 2 + r. 2ⁿ⁻¹ is written straight into a float's exponent."""
    limited = clamp(x, *_EXP_RANGE)
    n = (limited * math.log2(math.e)).apply("rint")
    rest = n.times_plus(-_LN2_LOW, n.times_plus(-_LN2_HIGH, limited))
    half_power = ((n + (2.0**23 + 126)).convert("bitcast", INT) << 23).convert("bitcast", FLOAT)
    result = _small_expm1(rest).times_plus(2, 2) * half_power
    return (x < _EXP_RANGE[0]).where(0, (x > _EXP_RANGE[1]).where(math.inf, result))


def log(x: Vector) -> Vector:
    """n ln 2 + ln m, where x = 2ⁿ m and m is near 1. ln m is the series of 2 artanh((m − 1) / (m + 1))."""
    bits = x.convert("bitcast", INT)
    n, m = (bits >> 23).convert("sitofp", FLOAT) - 127, ((bits & 0x7FFFFF) | 0x3F800000).convert("bitcast", FLOAT)
    is_high = m > math.sqrt(2)
    n, m = is_high.where(n + 1, n), is_high.where(m * 0.5, m)
    ratio = (m - 1) / (m + 1)
    result = n.times_plus(math.log(2), ratio * _polynomial(ratio * ratio, [2 / odd for odd in (9, 7, 5, 3, 1)]))
    return ((x > 0) & (x < math.inf)).where(result, x.equals(0).where(-math.inf, (x < 0).where(math.nan, x)))


def tanh(x: Vector) -> Vector:
    x = clamp(x, -7.9, 7.9)
    return x * _polynomial(x * x, _TANH_ABOVE) / _polynomial(x * x, _TANH_BELOW)


def erfinv(x: Vector) -> Vector:
    w = -log((1 - x) * (1 + x))
    return x * (w < 5).where(_polynomial(w - 2.5, _ERFINV_CENTRE), _polynomial(w.apply("sqrt") - 3, _ERFINV_TAILS))


def adam(
    weight: Vector, mean: Vector, square: Vector, gradient: Vector, scale: Vector, step_size: Vector, epsilon: Vector
) -> tuple[Vector, ...]:
    """`rlcore.deep.nn.optimiser.adam_step` in one pass."""
    gradient = gradient * scale
    mean, square = mean.times_plus(0.9, 0.1 * gradient), square.times_plus(0.999, 0.001 * gradient * gradient)
    mean, square = ((abs(each) < _SMALLEST_MOMENT).where(0, each) for each in (mean, square))
    return weight - step_size * mean / (square.apply("sqrt") + epsilon), mean, square


FORMULAS: dict[str, Callable[..., Any]] = {
    "copy": lambda x: x,
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "add_product": lambda x, a, b: a.times_plus(b, x),
    "lerp": lambda start, end, share: end.times_plus(share, (-start).times_plus(share, start)),
    "maximum": maximum,
    "minimum": minimum,
    "clamp": clamp,
    "abs": abs,
    "sqrt": lambda x: x.apply("sqrt"),
    "floor": lambda x: x.apply("floor"),
    "trunc": lambda x: x.apply("trunc"),
    "exp": exp,
    "small_expm1": _small_expm1,
    "log": log,
    "tanh": tanh,
    "erfinv": erfinv,
    "lt": lambda a, b: a < b,
    "le": lambda a, b: a <= b,
    "eq": lambda a, b: a.equals(b),
    "ne": lambda a, b: a.differs(b),
    "where": lambda condition, a, b: condition.differs(0).where(a, b),
    "relu_backward": lambda gradient, x: (x <= 0).where(0, gradient),
    "tanh_backward": lambda gradient, y: gradient * (-y).times_plus(y, 1),
    "adam": adam,
}

# For each reduction: its result so far with more elements, two results together, and the result of no elements.
REDUCTIONS: dict[str, tuple[Callable[..., Vector], str, float]] = {
    "sum": (FORMULAS["add"], "add", 0.0),
    "dot": (FORMULAS["add_product"], "add", 0.0),
    "amax": (maximum, "maximum", -math.inf),
    "amin": (minimum, "minimum", math.inf),
}
