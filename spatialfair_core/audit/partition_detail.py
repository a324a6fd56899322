"""One partition up close: its classes, its confusions, its areas, and why it differs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely

from spatialfair_core.arrays import ratio
from spatialfair_core.data.class_maps import MASKED, confusion_matrix
from spatialfair_core.data.observations import Observations
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning
from spatialfair_core.metrics.class_mix import score_of_class_mix
from spatialfair_core.metrics.counts import counts_of_confusion
from spatialfair_core.metrics.scores import Score
from spatialfair_core.workers import spread


@dataclass(frozen=True, eq=False)
class PartitionDetail:
    """Matrices are true classes by predicted ones; `everywhere` is over the whole study area.

    `areas` is in `area_unit`. It is scaled up to all labelled ground from a run's test pixels, and
    to all mapped ground from points or a weighted sample.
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
    matrices, ground, corners = zip(*strips, strict=True)
    confusion, everywhere, areas = np.sum(matrices, axis=0, dtype=float)
    points = np.concatenate(corners)

    counts = counts_of_confusion(confusion)
    actual, overall = float(score(counts)), float(score(counts_of_confusion(everywhere)))
    typical = float(score_of_class_mix(score, everywhere, counts))
    return PartitionDetail(
        confusion,
        everywhere,
        areas * ratio(sum(ground), areas.sum()),
        "hectares" if frame.on_earth else "pixels",
        shapely.multipoints(points).envelope if len(points) else frame.outline,
        from_class_mix=typical - overall,
        from_same_classes=actual - typical,
    )


def _tally(
    scored: ScoredMap, partitioning: Partitioning, partition: int, strip: slice
) -> tuple[np.ndarray, float, np.ndarray]:
    """One strip's three matrices, the area of its ground, and the corners of its scored pixels."""
    frame, size, seen = scored.frame, len(scored.legend), scored.labels.observed(strip)
    zones = partitioning.zones(seen.rows, seen.cols)
    predicted = seen.pick(scored.prediction.classes[strip], strip.start)
    covered = np.where(zones == OUTSIDE, MASKED, seen.classes)
    everywhere = confusion_matrix(covered, predicted, seen.weights)
    inside = np.flatnonzero((zones == partition) & (seen.classes != MASKED))
    own = seen.take(inside)
    here = own.classes, predicted.take(inside)
    weights = np.ones(len(inside)) if own.weights is None else own.weights
    # Each pixel of a raster has an area of its own, but a sampled point stands for others.
    areas = weights if scored.labels.samples_the_map else _areas(frame, own)
    matrices = confusion_matrix(*here, weights), everywhere, confusion_matrix(*here, areas)
    xy = np.stack([own.cols, own.rows])
    corners = np.array([xy.min(axis=1), xy.max(axis=1) + 1]) if xy.size else np.empty((0, 2))
    ground = (scored.prediction if scored.labels.samples_the_map else scored.ground).observed(strip)
    if scored.labels.points:
        zones = partitioning.zones(ground.rows, ground.cols)
    ground = ground.take(np.flatnonzero((zones == partition) & (ground.classes != MASKED)))
    area = float(_areas(frame, ground).sum())
    return np.stack([each[:size, :size] for each in matrices]), area, corners


def _areas(frame: Frame, pixels: Observations) -> np.ndarray:
    return frame.hectares(pixels.rows, pixels.cols) if frame.on_earth else np.ones(len(pixels.rows))
