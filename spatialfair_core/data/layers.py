"""Layers: classes or measurements on a frame, as a raster or at points."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from PIL import Image

from spatialfair_core.data.legend import Legend
from spatialfair_core.data.observations import MASKED, Observations, blank_for, is_known
from spatialfair_core.data.previews import preview_step
from spatialfair_core.geometry.frame import Frame

MAX_CLASSES = 255
NO_CLASSES = Legend(())


@dataclass(frozen=True, eq=False)
class Layer:
    """One value for each pixel or, given `points`, for each point. It is a `Source` of its own.

    values: uint8 positions in `legend`, or MASKED. With NO_CLASSES, float measurements or NaN.
    weights: of a stratified sample, as they were given, in the shape of `values`.
    fields: a raster that numbers the pixels which were labelled together.
    points: their rows and columns, in raster order. No raster is held for them.
    overview: for a map that was read only at points, its `preview` as a whole.
    """

    frame: Frame
    legend: Legend
    values: np.ndarray
    weights: np.ndarray | None = None
    fields: np.ndarray | None = None
    points: tuple[np.ndarray, np.ndarray] | None = None
    overview: np.ndarray | None = None

    @classmethod
    def of_points(
        cls, frame: Frame, legend: Legend, points: Observations, fields: np.ndarray | None = None
    ) -> Self:
        points = points.take(np.lexsort((points.cols, points.rows)))
        return cls(frame, legend, points.actual, points.weights, fields, (points.rows, points.cols))

    @property
    def samples_the_map(self) -> bool:
        """Whether the labels stand for all mapped ground, and not only for their own pixels."""
        return self.points is not None or self.weights is not None

    @property
    def noun(self) -> str:
        """What is counted, in the plural."""
        return "points" if self.points else "pixels"

    def strips(self) -> Iterable[slice]:
        return [self.frame.all_rows] if self.points else self.frame.strips()

    def read(self, strip: slice | None = None) -> Observations:
        """A strip or all, as views of the layer's arrays. It is its own prediction."""
        own = strip = strip or self.frame.all_rows
        if self.points:
            own = slice(*np.searchsorted(self.points[0], [strip.start, strip.stop]))
            rows, cols = (each[own] for each in self.points)
        else:
            rows, cols = np.ogrid[strip, : self.frame.width]
        weights = None if self.weights is None else self.weights[own]
        batch = Observations(rows, cols, self.values[own], self.values[own], weights)
        if self.fields is None:
            return batch
        return replace(batch, fields=batch.pick(self.fields[strip], strip.start))

    def raster(self, step: int = 1) -> np.ndarray:
        """Every `step`-th row and column. Of several points, a cell shows the last."""
        if not self.points:
            return self.values[::step, ::step]
        known, shape = self.read().where(), [-(-side // step) for side in self.frame.shape]
        raster = np.full(shape, blank_for(self.values), self.values.dtype)
        raster[known.rows // step, known.cols // step] = known.actual
        return raster

    @property
    def preview(self) -> np.ndarray:
        """A raster that is small enough to show."""
        return self.raster(preview_step(self.frame)) if self.overview is None else self.overview

    def only(self, kept: Callable[[Observations], np.ndarray]) -> Self:
        """Blank wherever `kept` is false for the layer's observations."""
        values = np.where(kept(self.read()), self.values, blank_for(self.values))
        return replace(self, values=values)

    def count(self) -> int:
        """The pixels, or points, that are known."""
        return int(np.count_nonzero(is_known(self.values)))

    def pixel_count(self) -> int:
        """The pixels that are known, or that hold a point."""
        return len(self.read().distinct_pixels()[0]) if self.points else self.count()

    def class_counts(self) -> np.ndarray:
        """The pixels, or points, of each class in the legend."""
        return np.array(Image.fromarray(np.atleast_2d(self.values)).histogram()[: len(self.legend)])

    def with_legend(self, legend: Legend) -> Self:
        """The same in another legend, matched by value. Classes that it lacks are masked."""
        return self.matched({value: at for at, value in enumerate(legend.values)}, legend)

    def matched(self, positions: dict[int, int], legend: Legend) -> Self:
        """Give class values their `positions` in `legend`, and mask the others."""
        table = [positions.get(value, MASKED) for value in self.legend.values]
        overview = None if self.overview is None else translated(self.overview, table)
        values = translated(self.values, table)
        return replace(self, legend=legend, values=values, overview=overview)

    def without(self, values: Collection[int]) -> Self:
        """Without the classes that have these values."""
        kept = tuple(entry for entry in self.legend.classes if entry.value not in values)
        return self.with_legend(Legend(kept)) if len(kept) < len(self.legend) else self


def translated(classes: np.ndarray, positions: list[int]) -> np.ndarray:
    """Pillow's look-up is quicker than NumPy's, and lets other threads run."""
    if not classes.size:
        return classes
    table = positions + [MASKED] * (MASKED + 1 - len(positions))
    return np.array(Image.fromarray(np.atleast_2d(classes)).point(table)).reshape(classes.shape)


def confusion_matrix(batch: Observations, classes: int) -> np.ndarray:
    """The weight of each true class (rows) that is predicted as each class (columns)."""
    side, weights = MASKED + 1, None if batch.weights is None else batch.weights.ravel()
    keys = (batch.actual * np.uint16(side) + batch.predicted).ravel()
    return np.bincount(keys, weights, side * side).reshape(side, side)[:classes, :classes]
