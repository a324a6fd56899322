"""One partition up close: its classes, its confusions, its areas, and why it differs."""

from dataclasses import dataclass

import numpy as np
import shapely

from spatialfair_core.audit.counts import confusion_matrix, counts_of_confusion
from spatialfair_core.audit.scored_map import ScoredMap
from spatialfair_core.audit.scores import Score, ratio
from spatialfair_core.partitionings.partitioning import OUTSIDE, Partitioning
from spatialfair_core.scenes.class_maps import MASKED

_Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class PartitionDetail:
    """Matrices are true classes by predicted ones; `everywhere` is over the whole study area.

    `areas` is in `area_unit`, scaled up to all labelled ground where only a sample is scored.
    `extent` is the box around its scored pixels. The gap is `from_class_mix`, what the map's usual
    confusions would give on this partition's classes, plus `from_same_classes`, the rest.
    """

    confusion: np.ndarray
    everywhere: np.ndarray
    areas: np.ndarray
    area_unit: str
    extent: shapely.Geometry
    from_class_mix: float
    from_same_classes: float

    @property
    def area_errors(self) -> np.ndarray:
        """Predicted minus true area, for each class."""
        return self.areas.sum(axis=0) - self.areas.sum(axis=1)


def partition_detail(
    scored: ScoredMap, score: Score, partitioning: Partitioning, partition: int
) -> PartitionDetail:
    frame, size = scored.frame, len(scored.legend)
    confusion, everywhere, areas, labelled = *np.zeros((3, size, size)), 0
    corners = []
    for strip in frame.strips():
        zones = partitioning.zones(*np.ogrid[strip, : frame.width])
        truth, predicted = scored.labels.classes[strip], scored.prediction.classes[strip]
        weights = scored.labels.weights_at(strip)
        covered = np.where(zones == OUTSIDE, MASKED, truth)
        everywhere += confusion_matrix(covered, predicted, weights)[:size, :size]
        rows, cols = np.nonzero(zones == partition)
        if len(scored_at := np.flatnonzero(truth[rows, cols] != MASKED)):
            xy = np.column_stack([cols, rows + strip.start])[scored_at]
            corners += [xy.min(axis=0), xy.max(axis=0) + 1]
        here = truth[rows, cols], predicted[rows, cols]
        own = np.ones(len(rows)) if weights is None else weights[rows, cols]
        confusion += confusion_matrix(*here, own)[:size, :size]
        hectares = frame.hectares(rows + strip.start, cols) if frame.on_earth else 1
        areas += confusion_matrix(*here, own * hectares)[:size, :size]
        labelled += own[scored.ground.classes[strip][rows, cols] != MASKED].sum()

    usual_rates = ratio(everywhere, everywhere.sum(axis=1, keepdims=True))
    expected = confusion.sum(axis=1, keepdims=True) * usual_rates
    if score.kind == "macro":  # or every class would count as present, by a fraction of a pixel
        expected *= confusion.any(axis=0) | confusion.any(axis=1)
    actual, typical, overall = (
        float(score(counts_of_confusion(each))) for each in (confusion, expected, everywhere)
    )
    return PartitionDetail(
        confusion,
        everywhere,
        areas * ratio(labelled, confusion.sum()),
        "hectares" if frame.on_earth else "pixels",
        shapely.multipoints(corners).envelope if corners else frame.outline,
        from_class_mix=typical - overall,
        from_same_classes=actual - typical,
    )


def interval(score: float, overall: float, spread: float) -> tuple[float, float]:
    """Wilson's 95% interval, for as many independent pixels as would give `spread` by chance."""
    weight = ratio(_Z_95**2 * spread**2, overall * (1 - overall))
    centre = (score + weight / 2) / (1 + weight)
    half = np.sqrt(weight * score * (1 - score) + weight**2 / 4) / (1 + weight)
    return float(centre - half), float(centre + half)
