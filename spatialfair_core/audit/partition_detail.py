"""One partition of a map of classes up close: its confusions and its areas."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import shapely

from spatialfair_core.arrays import ratio
from spatialfair_core.data.layers import confusion_matrix
from spatialfair_core.data.observations import MASKED, is_known
from spatialfair_core.data.previews import preview_step
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.data.sources import sum_over
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning
from spatialfair_core.metrics.class_mix import ClassMix
from spatialfair_core.metrics.class_scores import ClassMetric, totals_of_confusion
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.workers import parallel_map


@dataclass(frozen=True, eq=False)
class PartitionDetail:
    """One partition's confusions and areas.

    Matrices are true classes by predicted ones; `everywhere` is over the whole study area. `areas`
    is in `area_unit`. It is scaled up to all labelled ground from a run's test pixels, and to all
    mapped ground from points or a weighted sample. `extent` is the box around its scored pixels.
    The gap is `from_class_mix`, what the map's usual confusions would give on this partition's
    classes, plus `from_same_classes`, the rest.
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
    scored: ScoredMap, score: Metric, partitioning: Partitioning, partition: int
) -> PartitionDetail:
    if not isinstance(score, ClassMetric):
        raise InputError("Only a map of classes has confusions and areas.")
    strips = parallel_map(partial(_tally, scored, partitioning, partition), scored.source.strips())
    matrices, corners = zip(*strips, strict=True)
    confusion, everywhere, areas = np.sum(matrices, axis=0, dtype=float)
    totals, points = totals_of_confusion(confusion), np.concatenate(corners)
    gap = float(score(totals) - score(totals_of_confusion(everywhere)))
    from_class_mix = float(ClassMix(score, everywhere).gap(totals))
    return PartitionDetail(
        confusion,
        everywhere,
        areas * ratio(_ground_area(scored, partitioning, partition), areas.sum()),
        "hectares" if scored.frame.on_earth else "pixels",
        shapely.multipoints(points).envelope if len(points) else scored.frame.outline,
        from_class_mix,
        gap - from_class_mix,
    )


def _tally(
    scored: ScoredMap, partitioning: Partitioning, partition: int, strip: slice
) -> tuple[np.ndarray, np.ndarray]:
    """One strip's three matrices, and the corners of the partition's scored pixels."""
    batch = scored.source.read(strip)
    zones = partitioning.zones(batch.rows, batch.cols)
    covered = replace(batch, actual=np.where(zones == OUTSIDE, MASKED, batch.actual))
    own = by_area = batch.where(zones == partition)
    if not scored.labels.samples_the_map:  # or each one stands for ground other than its own
        by_area = replace(own, weights=_areas(scored.frame, own.rows, own.cols))
    xy = np.stack([own.cols, own.rows])
    corners = np.array([xy.min(axis=1), xy.max(axis=1) + 1]) if xy.size else np.empty((0, 2))
    matrices = [confusion_matrix(each, len(scored.legend)) for each in (own, covered, by_area)]
    return np.stack(matrices), corners


def _ground_area(scored: ScoredMap, partitioning: Partitioning, partition: int) -> float:
    """Of the partition's labelled pixels or, where they are a sample, its mapped ones."""
    frame = scored.frame

    def area(rows: np.ndarray, cols: np.ndarray, known: np.ndarray) -> np.ndarray:
        down, across = np.nonzero(known & (partitioning.zones(rows, cols) == partition))
        return _areas(frame, rows[down, 0], cols[0, across]).sum()

    def labelled(strip: slice) -> np.ndarray:
        batch = scored.ground.read(strip)
        return area(batch.rows, batch.cols, batch.known)

    if not scored.labels.samples_the_map:
        return float(sum_over(scored.ground, labelled))
    step, mapped = preview_step(frame), is_known(scored.prediction.preview)
    rows, cols = np.ogrid[: frame.height : step, : frame.width : step]
    return float(area(rows, cols, mapped)) * step**2


def _areas(frame: Frame, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    return frame.hectares(rows, cols) if frame.on_earth else np.ones(len(rows))
