"""Counts: for each zone and class, the true positives, true pixels and predicted pixels.

An array of counts has shape (..., 3, classes), with HITS, TRUE and PREDICTED on the middle axis.
"""

from collections.abc import Sequence

import numpy as np

from spatialfair_core.partitionings.atoms import WHOLE, Atoms, overlay
from spatialfair_core.partitionings.partitioning import Partitioning
from spatialfair_core.scenes.class_maps import MASKED, ClassMap

HITS, TRUE, PREDICTED = range(3)


def count_by_zone(
    zones: np.ndarray, truth: np.ndarray, predicted: np.ndarray, n_zones: int, n_classes: int
) -> np.ndarray:
    """(zones, 3, classes) counts of pixels. A pixel that is MASKED in either map is skipped."""
    side = n_classes + 1  # the last row and column collect the masked pixels
    truth = np.minimum(np.where(predicted == MASKED, MASKED, truth), n_classes)
    predicted = np.minimum(np.where(truth == n_classes, MASKED, predicted), n_classes)
    if n_zones * side * side <= truth.size:
        pairs = truth * np.uint16(side) + predicted
        confusion = _tally(zones * (side * side) + pairs, (n_zones, side, side))
        layers = [confusion.diagonal(axis1=1, axis2=2), confusion.sum(2), confusion.sum(1)]
    else:
        by_truth = _tally((zones * side + truth) * 2 + (truth == predicted), (n_zones, side, 2))
        by_prediction = _tally(zones * side + predicted, (n_zones, side))
        layers = [by_truth[..., 1], by_truth.sum(2), by_prediction]
    return np.stack(layers, axis=1)[..., :n_classes].astype(float)


def count_partitions(
    atoms: Atoms, truth: np.ndarray, predicted: np.ndarray, n_classes: int
) -> np.ndarray:
    """Counts for every partition that `atoms` overlays, then for the WHOLE."""
    by_atom = count_by_zone(atoms.of_pixel, truth, predicted, len(atoms), n_classes)
    return atoms.to_partitions(by_atom)


def count_maps(
    partitionings: Sequence[Partitioning], labels: ClassMap, predictions: Sequence[ClassMap]
) -> np.ndarray:
    """(predictions, partitions, 3, classes) counts of whole maps that share a grid and legend."""
    frame, n_classes = labels.frame, len(labels.legend)
    by_strip = []
    for strip in frame.strips():
        rows, cols = np.ogrid[strip, : frame.width]
        atoms = overlay(partitionings, rows, cols)
        truth = labels.classes[strip]
        by_strip.append(
            [count_partitions(atoms, truth, each.classes[strip], n_classes) for each in predictions]
        )
    return np.sum(by_strip, axis=0)


def pixels_by_partition(partitioning: Partitioning, labels: ClassMap) -> np.ndarray:
    """The labelled pixels in each partition."""
    return count_maps([partitioning], labels, [labels])[0, :WHOLE, TRUE].sum(axis=1).astype(int)


def _tally(keys: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.bincount(keys.ravel(), minlength=int(np.prod(shape))).reshape(shape)
