"""A formula of one's own, as a gap whose bound holds whatever the formula's shape.

One that is the largest of some linear pieces is tested piece by piece, as the built-in gaps are.
Any other is bounded over the whole box of its rates' simultaneous confidence limits.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from spatialfair_core.arrays import Array
from spatialfair_core.errors import InputError
from spatialfair_core.guarantees.bounds import Limits, normal_quantile
from spatialfair_core.guarantees.gaps import Gap, LinearGap
from spatialfair_core.guarantees.intervals import Interval

# Takes a function that gives the rate in a slot.
Formula = Callable[[Callable[[int], Any]], Any]

_MOST_KINKS = 10
_SIGNS = np.array([*itertools.product((1.0, -1.0), repeat=_MOST_KINKS)])
_PROBES = 500


@dataclass(frozen=True, eq=False)
class FormulaGap(Gap):
    """One piece, bounded by interval arithmetic. δ is divided among both limits of every rate."""

    formula: Formula

    def quantile(self, delta: float) -> float:
        return normal_quantile(delta / (2 * self.slots.size))

    def estimate(self, limits: Limits) -> Array:
        return self._over(limits.estimate, limits.estimate).high

    def upper_bound(self, limits: Limits) -> Array:
        return self._over(limits.low, limits.high).high

    def lower_bound(self, limits: Limits) -> Array:
        return self._over(limits.low, limits.high).low

    def _over(self, low: Array, high: Array) -> Interval:
        low, high = low.clip(0, 1), high.clip(0, 1)
        return self.formula(lambda slot: Interval(low[:, slot, None], high[:, slot, None]))


def formula_gap(formula: Formula, groups: Sequence[int]) -> Gap:
    """`groups` gives each slot's group. The choice of bound depends on the formula alone."""
    slots = _slots_read(formula)
    general = FormulaGap(np.array([slots]), formula)
    terms, kinks = np.eye(len(slots) + 1), list[np.ndarray]()
    try:
        branches = formula(lambda slot: _Branches(terms[None, slots.index(slot)], kinks))
    except TypeError:
        return general
    pieces = np.unique(branches.terms, axis=0)
    linear = LinearGap(
        np.tile(slots, (len(pieces), 1)),
        pieces[:, :-1],
        pieces[:, -1],
        tuple(groups[slot] for slot in slots),
    )
    # The largest branch is never below the formula, so a wrong guess here costs only power.
    convex = np.allclose(probe(linear, len(groups)), probe(general, len(groups)))
    return linear if convex else general


def probe(gap: Gap, rates: int) -> np.ndarray:
    """The gap at some fixed, scattered values of all the rates."""
    values = np.random.default_rng(0).random((_PROBES, rates))
    return gap.estimate(Limits(values, values, values)).max(axis=1)


def _slots_read(formula: Formula) -> list[int]:
    slots: set[int] = set()

    def rate(slot: int) -> Interval:
        slots.add(slot)
        return Interval(np.zeros(1), np.ones(1))

    try:
        result = formula(rate)
    except InputError:
        raise
    except (TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise InputError(
            f"Your constraint cannot be bounded ({error}). Use only + - * / ** and abs on the "
            "rates. The larger of a and b is (a + b + abs(a - b)) / 2."
        ) from error
    if not isinstance(result, Interval) or not np.isfinite([result.low, result.high]).all():
        raise InputError("Your constraint must give one finite number that depends on the rates.")
    return sorted(slots)


@dataclass(frozen=True, eq=False)
class _Branches:
    """A linear expression, for every choice of sign in each `abs`. Any other is a TypeError.

    `terms` is (choices or 1, rates + 1): coefficients, then the constant. `kinks` collects the
    different arguments of `abs` in the whole formula.
    """

    terms: np.ndarray
    kinks: list[np.ndarray]

    __array_ufunc__ = None

    def __abs__(self) -> "_Branches":
        known = [np.array_equal(each, self.terms) for each in self.kinks]
        kink = [*known, True].index(True)
        if kink == _MOST_KINKS:
            raise TypeError("too many branches")
        if kink == len(self.kinks):
            self.kinks.append(self.terms)
        return _Branches(self.terms * _SIGNS[:, kink, None], self.kinks)

    def __add__(self, other: "_Branches | float") -> "_Branches":
        if isinstance(other, _Branches):
            return _Branches(self.terms + other.terms, self.kinks)
        return _Branches(self.terms + float(other) * np.eye(self.terms.shape[1])[-1], self.kinks)

    def __mul__(self, other: float) -> "_Branches":
        return _Branches(self.terms * float(other), self.kinks)

    def __truediv__(self, other: float) -> "_Branches":
        return self * (1 / float(other))

    def __neg__(self) -> "_Branches":
        return self * -1

    def __sub__(self, other: "_Branches | float") -> "_Branches":
        return self + -other

    def __rsub__(self, other: float) -> "_Branches":
        return -self + other

    __radd__, __rmul__ = __add__, __mul__
