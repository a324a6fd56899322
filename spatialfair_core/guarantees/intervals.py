"""Interval arithmetic, on NumPy arrays or tensors."""

import functools
from dataclasses import dataclass

from spatialfair_core.arrays import Array

# Stands in for infinity, which would turn products and gradients into NaN.
_HUGE = 1e12


@dataclass(frozen=True, eq=False)
class Interval:
    """Values from `low` to `high`. A result holds every value that its operands could give."""

    low: Array
    high: Array

    __array_ufunc__ = None  # so that a NumPy number on the left defers to the methods below

    def __pos__(self) -> "Interval":
        return self

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __abs__(self) -> "Interval":
        return Interval(self.low.clip(min=-self.high).clip(min=0), self.high.clip(min=-self.low))

    def __add__(self, other: "Interval | float") -> "Interval":
        low, high = _ends(other)
        return Interval(self.low + low, self.high + high)

    def __sub__(self, other: "Interval | float") -> "Interval":
        return self + -other

    def __rsub__(self, other: float) -> "Interval":
        return -self + other

    def __mul__(self, other: "Interval | float") -> "Interval":
        return _spanning(*(end * factor for end in _ends(self) for factor in _ends(other)))

    def __truediv__(self, other: "Interval | float") -> "Interval":
        return self * (1 / other)

    def __rtruediv__(self, other: float) -> "Interval":
        above, below = self.low >= 0, (self.high <= 0) & (self.low < 0)
        size = abs(self)
        least, most = (1 / end.clip(min=1 / _HUGE) for end in (size.high, size.low))
        return Interval(least * above - most * ~above, most * ~below - least * below) * other

    def __pow__(self, exponent: float) -> "Interval":
        exponent = float(exponent)
        if exponent < 0:
            return 1 / self**-exponent
        if not exponent.is_integer():
            if (self.low < 0).any():
                raise ValueError("a root of something that can be negative")
            return Interval(*(end.clip(min=_HUGE**-2) ** exponent for end in _ends(self)))
        base = self if exponent % 2 else abs(self)
        return Interval(base.low**exponent, base.high**exponent)

    def __rpow__(self, base: float) -> "Interval":
        if base <= 0:
            raise ValueError("a rate in an exponent needs a positive base")
        return _spanning(float(base) ** self.low, float(base) ** self.high)

    def __bool__(self) -> bool:
        raise TypeError("a rate is neither true nor false")

    def __eq__(self, other: object) -> bool:
        raise TypeError("rates cannot be compared")

    __radd__, __rmul__ = __add__, __mul__


def _ends(value: Interval | float) -> tuple[Array, Array]:
    return (value.low, value.high) if isinstance(value, Interval) else (float(value), float(value))


def _spanning(*values: Array) -> Interval:
    return Interval(
        functools.reduce(lambda least, value: least.clip(max=value), values),
        functools.reduce(lambda most, value: most.clip(min=value), values),
    )
