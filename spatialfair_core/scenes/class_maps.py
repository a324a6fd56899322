"""A map of classes at one byte a pixel, and its GeoTIFF."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from spatialfair_core.scenes.class_names import encode_class_names, sidecar
from spatialfair_core.scenes.frame import Frame
from spatialfair_core.scenes.legend import NAME_TAG, Legend
from spatialfair_core.scenes.rasters import create_geotiff

MASKED = 255
MAX_CLASSES = 255
DEMONSTRATION = "Demonstration: this model was made unfair on purpose. Do not use it for decisions."


@dataclass(frozen=True, eq=False)
class ClassMap:
    """`classes` is (height, width) uint8: positions in `legend`, or MASKED.

    A stratified sample has `weights` for its pixels, whose mean is 1.
    """

    frame: Frame
    legend: Legend
    classes: np.ndarray
    weights: np.ndarray | None = None

    def weights_at(self, index: Any) -> np.ndarray | None:
        return None if self.weights is None else self.weights[index]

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
        return ClassMap(self.frame, legend, translated(self.classes, positions), self.weights)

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
