"""Small operations on arrays. `ratio` works on torch tensors too."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # a NumPy array or a torch tensor


def ratio(numerator: Array, denominator: Array) -> Array:
    """A quotient that is 0 where both are 0."""
    return numerator / (denominator + (denominator == 0))


def runs_of(*layers: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Each layer's value in each run of equal pixels, and the runs' lengths. Maps have few."""
    flat = [layer.ravel() for layer in layers]
    changes = np.zeros(len(flat[0]) + 1, bool)
    changes[[0, -1]] = True
    for layer in flat:
        changes[1:-1] |= layer[1:] != layer[:-1]
    starts = np.flatnonzero(changes)
    return [layer.take(starts[:-1]) for layer in flat], np.diff(starts)
