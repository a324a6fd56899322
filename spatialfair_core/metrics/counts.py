"""Counts: for each zone and class, the true positives, true pixels and predicted pixels.

An array of counts has shape (..., 3, classes), with HITS, TRUE and PREDICTED on the middle axis.
Where pixels have weights those three are weighted, and two more layers hold each true class's PLAIN
number of pixels and the sum of their SQUARED weights.
"""

import functools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from spatialfair_core.data.class_maps import ClassMap, confusion_matrix
from spatialfair_core.geometry.atoms import WHOLE, Atoms, overlay
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.workers import spread

HITS, TRUE, PREDICTED, PLAIN, SQUARED = range(5)


def count_by_zone(
    zones: np.ndarray,
    truth: np.ndarray,
    predicted: np.ndarray,
    n_zones: int,
    n_classes: int,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """(zones, 3, classes) counts of pixels. A pixel that is MASKED in either map is skipped."""
    plain = _count(zones, truth, predicted, n_zones, n_classes, None)
    if weights is None:
        return plain
    weighted, squared = (
        _count(zones, truth, predicted, n_zones, n_classes, each.ravel())
        for each in (weights, np.square(weights, dtype=float))
    )
    return np.concatenate([weighted, plain[:, [TRUE]], squared[:, [TRUE]]], axis=1)


def is_weighted(counts: np.ndarray) -> bool:
    return counts.shape[-2] > PLAIN


def pixels_by_class(counts: np.ndarray) -> np.ndarray:
    """The number of scored pixels of each true class, whatever their weights."""
    return counts[..., PLAIN if is_weighted(counts) else TRUE, :]


def pixels_of(counts: np.ndarray) -> np.ndarray:
    """The number of scored pixels, whatever their weights."""
    return pixels_by_class(counts).sum(axis=-1)


def _count(
    zones: np.ndarray,
    truth: np.ndarray,
    predicted: np.ndarray,
    n_zones: int,
    n_classes: int,
    weights: np.ndarray | None,
) -> np.ndarray:
    def tally(keys: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        return np.bincount(keys.ravel(), weights, int(np.prod(shape))).reshape(shape)

    side = n_classes + 1  # the last collects the masked pixels
    truth, predicted = (_capped(each, n_classes) for each in (truth, predicted))
    if n_zones * side * side <= max(truth.size, 2**16):
        keys = zones * np.int64(side * side)
        keys += truth * np.min_scalar_type(side * side).type(side) + predicted
        return counts_of_confusion(tally(keys, (n_zones, side, side))[:, :-1, :-1])
    outcomes = np.where(predicted == n_classes, 2, truth == predicted)  # wrong, right or masked
    by_truth = tally((zones * side + truth) * 3 + outcomes, (n_zones, side, 3))
    by_prediction = tally(
        zones * side + np.where(truth == n_classes, truth, predicted), (n_zones, side)
    )
    layers = [by_truth[..., 1], by_truth[..., :2].sum(2), by_prediction]
    return np.stack(layers, axis=1)[..., :-1].astype(float)


def counts_of_confusion(confusion: np.ndarray) -> np.ndarray:
    """(..., true classes, predicted classes) to counts."""
    layers = [confusion.diagonal(axis1=-2, axis2=-1), confusion.sum(-1), confusion.sum(-2)]
    return np.stack(layers, axis=-2).astype(float)


def count_zones(
    zones: Callable[[np.ndarray, np.ndarray], np.ndarray],
    n_zones: int,
    labels: ClassMap,
    prediction: ClassMap,
) -> np.ndarray:
    """(zones, 3, classes) counts of a whole map. `zones` gives the zone at rows and columns."""

    def count(strip: slice) -> np.ndarray:
        seen = labels.observed(strip)
        maps = seen.classes, seen.pick(prediction.classes[strip], strip.start)
        return count_by_zone(
            zones(seen.rows, seen.cols), *maps, n_zones, len(labels.legend), seen.weights
        )

    return functools.reduce(np.add, spread(count, labels.frame.strips()))


def count_confusion(labels: ClassMap, prediction: ClassMap) -> np.ndarray:
    """True classes by predicted ones, over a whole map."""

    def count(strip: slice) -> np.ndarray:
        seen = labels.observed(strip)
        predicted = seen.pick(prediction.classes[strip], strip.start)
        return confusion_matrix(seen.classes, predicted, seen.weights)

    size = len(labels.legend)
    return functools.reduce(np.add, spread(count, labels.frame.strips()))[:size, :size]


def count_partitions(
    atoms: Atoms,
    truth: np.ndarray,
    predicted: np.ndarray,
    n_classes: int,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Counts for every partition that `atoms` overlays, then for the WHOLE."""
    by_atom = count_by_zone(atoms.of_pixel, truth, predicted, len(atoms), n_classes, weights)
    return atoms.to_partitions(by_atom)


def count_maps(
    partitionings: Sequence[Partitioning], labels: ClassMap, predictions: Sequence[ClassMap]
) -> np.ndarray:
    """(predictions, partitions, 3, classes) counts of whole maps that share a grid and legend."""

    def count(rows: slice) -> np.ndarray:
        maps = [each.classes[rows] for each in predictions]
        return count_strip(partitionings, labels, rows, maps)

    return functools.reduce(np.add, spread(count, labels.frame.strips()))


def count_strip(
    partitionings: Sequence[Partitioning], labels: ClassMap, rows: slice, maps: Iterable[np.ndarray]
) -> np.ndarray:
    """One strip's share of `count_maps`. `maps` hold only those rows."""
    seen, size = labels.observed(rows), len(labels.legend)
    atoms = overlay(partitionings, seen.rows, seen.cols)
    return np.stack(
        [
            count_partitions(atoms, seen.classes, seen.pick(each, rows.start), size, seen.weights)
            for each in maps
        ]
    )


def pixels_by_partition(partitioning: Partitioning, labels: ClassMap) -> np.ndarray:
    """The labelled pixels in each partition."""
    return pixels_of(count_maps([partitioning], labels, [labels])[0, :WHOLE]).astype(int)


def _capped(classes: np.ndarray, limit: int) -> np.ndarray:
    # NumPy's minimum is vectorised against an array, but not against a number.
    return np.minimum(classes, np.full(classes.shape[-1], limit, np.uint8))
