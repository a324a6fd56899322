"""Counts: for each zone and class, the true positives, true pixels and predicted pixels.

An array of counts has shape (..., 3, classes), with HITS, TRUE and PREDICTED on the middle axis.
Where pixels have weights those three are weighted, and a fourth layer holds the plain true pixels.
"""

import functools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from spatialfair_core.partitionings.atoms import WHOLE, Atoms, overlay
from spatialfair_core.partitionings.partitioning import Partitioning
from spatialfair_core.scenes.class_maps import MASKED, ClassMap
from spatialfair_core.workers import spread

HITS, TRUE, PREDICTED = range(3)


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
    weighted = _count(zones, truth, predicted, n_zones, n_classes, weights.ravel())
    return np.concatenate([weighted, plain[:, [TRUE]]], axis=1)


def pixels_of(counts: np.ndarray) -> np.ndarray:
    """The number of scored pixels, whatever their weights."""
    return counts[..., TRUE if counts.shape[-2] == 3 else -1, :].sum(axis=-1)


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


def confusion_matrix(
    truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """True classes by predicted ones, for every byte value: the last of each is MASKED."""
    side = MASKED + 1
    keys = (truth * np.uint16(side) + predicted).ravel()
    return np.bincount(keys, None if weights is None else weights.ravel(), side * side).reshape(
        side, side
    )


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
    frame, n_classes = labels.frame, len(labels.legend)

    def count(strip: slice) -> np.ndarray:
        maps, weights = (labels.classes[strip], prediction.classes[strip]), labels.weights_at(strip)
        return count_by_zone(
            zones(*np.ogrid[strip, : frame.width]), *maps, n_zones, n_classes, weights
        )

    return functools.reduce(np.add, spread(count, frame.strips()))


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
    atoms = overlay(partitionings, *np.ogrid[rows, : labels.frame.width])
    truth, size, weights = labels.classes[rows], len(labels.legend), labels.weights_at(rows)
    return np.stack([count_partitions(atoms, truth, each, size, weights) for each in maps])


def pixels_by_partition(partitioning: Partitioning, labels: ClassMap) -> np.ndarray:
    """The labelled pixels in each partition."""
    return pixels_of(count_maps([partitioning], labels, [labels])[0, :WHOLE]).astype(int)


def _capped(classes: np.ndarray, limit: int) -> np.ndarray:
    # NumPy's minimum is vectorised against an array, but not against a number.
    return np.minimum(classes, np.full(classes.shape[-1], limit, np.uint8))
