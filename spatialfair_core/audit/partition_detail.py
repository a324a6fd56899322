"""One partition up close: its classes, its confusions, its areas, and why it differs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely

from spatialfair_core.audit.counts import confusion_matrix, counts_of_confusion
from spatialfair_core.audit.scored_map import ScoredMap
from spatialfair_core.audit.scores import Score, ratio
from spatialfair_core.partitionings.partitioning import OUTSIDE, Partitioning
from spatialfair_core.scenes.class_maps import MASKED
from spatialfair_core.workers import spread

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
    frame = scored.frame
    strips = spread(partial(_tally, scored, partitioning, partition), frame.strips())
    matrices, labelled, corners = zip(*strips, strict=True)
    confusion, everywhere, areas = np.sum(matrices, axis=0, dtype=float)
    points = np.concatenate(corners)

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
        areas * ratio(sum(labelled), confusion.sum()),
        "hectares" if frame.on_earth else "pixels",
        shapely.multipoints(points).envelope if len(points) else frame.outline,
        from_class_mix=typical - overall,
        from_same_classes=actual - typical,
    )


def _tally(
    scored: ScoredMap, partitioning: Partitioning, partition: int, strip: slice
) -> tuple[np.ndarray, float, np.ndarray]:
    """One strip's three matrices, its labelled pixels, and the corners of its scored ones."""
    frame, size, weights = scored.frame, len(scored.legend), scored.labels.weights_at(strip)
    zones = partitioning.zones(*np.ogrid[strip, : frame.width])
    truth, predicted = scored.labels.classes[strip], scored.prediction.classes[strip]
    everywhere = confusion_matrix(np.where(zones == OUTSIDE, MASKED, truth), predicted, weights)

    inside = np.flatnonzero(zones == partition)
    here = truth.take(inside), predicted.take(inside)
    own = np.ones(len(inside)) if weights is None else weights.take(inside)
    rows, cols = np.divmod(inside + strip.start * frame.width, frame.width)
    hectares = frame.hectares(rows, cols) if frame.on_earth else 1
    matrices = confusion_matrix(*here, own), everywhere, confusion_matrix(*here, own * hectares)

    xy = np.stack([cols, rows])[:, here[0] != MASKED]
    corners = np.array([xy.min(axis=1), xy.max(axis=1) + 1]) if xy.size else np.empty((0, 2))
    labelled = own[scored.ground.classes[strip].take(inside) != MASKED].sum()
    return np.stack([each[:size, :size] for each in matrices]), labelled, corners


def interval(score: float, overall: float, deviation: float) -> tuple[float, float]:
    """Wilson's 95% interval, for as many independent pixels as would give `deviation` by chance."""
    weight = ratio(_Z_95**2 * deviation**2, overall * (1 - overall))
    centre = (score + weight / 2) / (1 + weight)
    half = np.sqrt(weight * score * (1 - score) + weight**2 / 4) / (1 + weight)
    return float(centre - half), float(centre + half)
