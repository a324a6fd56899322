"""Arithmetic that works on NumPy arrays and torch tensors alike."""

from typing import Any, TypeAlias

Array: TypeAlias = Any  # a NumPy array or a torch tensor


def ratio(numerator: Array, denominator: Array) -> Array:
    """A quotient that is 0 where both are 0."""
    return numerator / (denominator + (denominator == 0))
