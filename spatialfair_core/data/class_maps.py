"""A map of classes at one byte a pixel, and its GeoTIFF."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from spatialfair_core.data.class_names import encode_class_names, sidecar
from spatialfair_core.data.legend import NAME_TAG, Legend
from spatialfair_core.data.observations import Observations
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.rasters import create_geotiff

MASKED = 255
MAX_CLASSES = 255
DEMONSTRATION = "Demonstration: this model was made unfair on purpose. Do not use it for decisions."


@dataclass(frozen=True, eq=False)
class ClassMap:
    """`classes` is (height, width) uint8: positions in `legend`, or MASKED.

    A stratified sample has `weights` for its pixels, whose mean is 1. Labels from polygons have
    `fields`, which numbers each pixel's field. Labels from `points` keep them all, in raster order
    and with their own weights; `classes` then shows one point of each pixel, and a point counts
    only while its pixel is not masked there.
    """

    frame: Frame
    legend: Legend
    classes: np.ndarray
    weights: np.ndarray | None = None
    fields: np.ndarray | None = None
    points: Observations | None = None

    @classmethod
    def of_points(
        cls, frame: Frame, legend: Legend, points: Observations, fields: np.ndarray | None = None
    ) -> "ClassMap":
        kept = np.flatnonzero(points.classes != MASKED)
        points = points.take(kept[np.lexsort((points.cols[kept], points.rows[kept]))])
        classes = np.full(frame.shape, MASKED, np.uint8)
        classes[points.rows, points.cols] = points.classes
        return cls(frame, legend, classes, fields=fields, points=points)

    @property
    def weighted(self) -> bool:
        return (self.points or self).weights is not None

    @property
    def samples_the_map(self) -> bool:
        """Whether the labels stand for all mapped ground, and not only for their own pixels."""
        return self.points is not None or self.weighted

    @property
    def noun(self) -> str:
        """What is counted, in the plural."""
        return "points" if self.points else "pixels"

    def observed(self, strip: slice | None = None) -> Observations:
        """What there is to count in a strip, or in all. A MASKED class is not to be counted."""
        strip = strip or slice(0, self.frame.height)
        if points := self.points:
            within = np.arange(*np.searchsorted(points.rows, [strip.start, strip.stop]))
            unmasked = self.classes[points.rows[within], points.cols[within]] != MASKED
            return points.take(within[unmasked])
        rows, cols = np.ogrid[strip, : self.frame.width]
        weights = None if self.weights is None else self.weights[strip]
        return Observations(rows, cols, self.classes[strip], weights)

    def only(self, kept: np.ndarray) -> "ClassMap":
        """Masked wherever the (height, width) array `kept` is false."""
        return replace(self, classes=np.where(kept, self.classes, MASKED))

    def class_counts(self) -> np.ndarray:
        """Pixels of each class in the legend or, for points, points."""
        if not self.points:
            return self.pixel_counts()
        return np.bincount(self.observed().classes, minlength=len(self.legend))

    def pixel_counts(self) -> np.ndarray:
        """Pixels of each class in the legend."""
        return np.array(Image.fromarray(self.classes).histogram()[: len(self.legend)])

    def with_legend(self, legend: Legend) -> "ClassMap":
        """The same map in another legend, matched by value. Classes that it lacks are masked."""
        positions = {entry.value: position for position, entry in enumerate(legend.classes)}
        return self.matched(positions, legend)

    def matched(self, positions: dict[int, int], legend: Legend) -> "ClassMap":
        """Give class values their `positions` in `legend`, and mask the others."""
        return self.recoded([positions.get(c.value, MASKED) for c in self.legend.classes], legend)

    def recoded(self, positions: list[int], legend: Legend) -> "ClassMap":
        """Give each class, in order, a position in `legend` or MASKED."""
        if not self.points:
            return replace(self, legend=legend, classes=translated(self.classes, positions))
        points = self.observed()
        points = replace(points, classes=np.array(positions, np.uint8)[points.classes])
        return ClassMap.of_points(self.frame, legend, points, self.fields)

    def without(self, values: Collection[int]) -> "ClassMap":
        kept = tuple(entry for entry in self.legend.classes if entry.value not in values)
        return self.with_legend(Legend(kept)) if len(kept) < len(self.legend) else self

    def write(self, path: Path, notice: str | None = None) -> None:
        with class_writer(path, self.frame, self.legend, notice) as write:
            for rows in self.frame.strips():
                write(rows, self.classes[rows])


@contextmanager
def class_writer(
    path: Path, frame: Frame, legend: Legend, notice: str | None = None
) -> Iterator[Callable[[slice, np.ndarray], None]]:
    """Takes strips of positions, for a GeoTIFF of class values with their names and colours."""
    values = [entry.value for entry in legend.classes]
    dtype, nodata = next(
        (dtype, np.iinfo(dtype).max)
        for dtype in ("uint8", "uint16", "int32", "int64")
        if np.iinfo(dtype).min <= min(values) and max(values) < np.iinfo(dtype).max
    )
    nodata = min(nodata, 2**53)  # GDAL passes nodata as a double
    lookup = np.full(MASKED + 1, nodata, dtype)
    lookup[: len(values)] = values
    with create_geotiff(path, frame, dtype=dtype, nodata=nodata) as out:
        if notice:
            out.update_tags(TIFFTAG_IMAGEDESCRIPTION=notice)
        if dtype.startswith("u"):
            out.write_colormap(1, {entry.value: entry.rgb for entry in legend.classes})
        out.update_tags(1, **{NAME_TAG.format(c.value): c.name for c in legend.classes})
        yield lambda rows, classes: out.write(lookup[classes], 1, window=frame.window(rows))
    sidecar(path).write_bytes(encode_class_names(legend))


def translated(classes: np.ndarray, positions: list[int]) -> np.ndarray:
    """Pillow's look-up is quicker than NumPy's, and lets other threads run."""
    table = positions + [MASKED] * (MASKED + 1 - len(positions))
    return np.array(Image.fromarray(classes).point(table)) if classes.size else classes


def confusion_matrix(
    truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """True classes by predicted ones, for every byte value: the last of each is MASKED."""
    side = MASKED + 1
    keys = (truth * np.uint16(side) + predicted).ravel()
    return np.bincount(keys, None if weights is None else weights.ravel(), side * side).reshape(
        side, side
    )
