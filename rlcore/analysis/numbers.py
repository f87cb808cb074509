"""Numbers as people read them."""

from math import isinf, isnan


def number(value: float, digits: int = 3, sign: str = "") -> str:
    """With `sign="+"`, a positive number shows its sign too."""
    if isnan(value) or isinf(value):
        return "–" if isnan(value) else "∞" if value > 0 else "−∞"
    whole = 10**digits - 1 <= abs(value) < 1e12
    return format(value + 0.0, f"{sign},.0f" if whole else f"{sign}.{digits}g").replace("-", "−")


def percent(share: float) -> str:
    """Only all is 100 %, and only none is 0 %."""
    rounded = round(100 * share)
    return f"{min(max(rounded, 1), 99) if 1e-6 < share < 1 - 1e-6 else rounded} %"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (count != 1)}"
