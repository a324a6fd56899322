"""Rasters of classes, read into and written from one byte a pixel."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spatialfair_core.errors import InputError
from spatialfair_core.scenes.frame import Frame
from spatialfair_core.scenes.legend import NAME_TAG, Legend
from spatialfair_core.scenes.rasters import (
    create_geotiff,
    data_bands,
    frame_of,
    open_raster,
    read_strips,
)

MASKED = 255
MAX_CLASSES = 255

_MANY_CLASSES = 50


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
        by_strip = (
            np.bincount(self.classes[rows].ravel(), minlength=MASKED + 1)
            for rows in self.frame.strips()
        )
        return np.sum(list(by_strip), axis=0)[: len(self.legend)]

    def with_legend(self, legend: Legend) -> "ClassMap":
        """The same map in another legend, matched by value. Classes that it lacks are masked."""
        positions = {entry.value: position for position, entry in enumerate(legend.classes)}
        return self.recoded([positions.get(c.value, MASKED) for c in self.legend.classes], legend)

    def recoded(self, positions: list[int], legend: Legend) -> "ClassMap":
        """Give each class, in order, a position in `legend` or MASKED."""
        table = bytes(positions).ljust(MASKED + 1, bytes([MASKED]))
        classes = np.frombuffer(bytearray(self.classes).translate(table), np.uint8)
        return ClassMap(self.frame, legend, classes.reshape(self.frame.shape), self.weights)

    def without(self, values: Collection[int]) -> "ClassMap":
        kept = tuple(entry for entry in self.legend.classes if entry.value not in values)
        return self.with_legend(Legend(kept)) if len(kept) < len(self.legend) else self

    def write(self, path: Path, notice: str | None = None) -> None:
        """Save as a GeoTIFF of class values, with their names and, up to 65,535, colours."""
        values = [entry.value for entry in self.legend.classes]
        dtype, nodata = next(
            (dtype, np.iinfo(dtype).max)
            for dtype in ("uint8", "uint16", "int32", "int64")
            if np.iinfo(dtype).min <= min(values) and max(values) < np.iinfo(dtype).max
        )
        nodata = min(nodata, 2**53)  # GDAL passes nodata as a double
        lookup = np.full(MASKED + 1, nodata, dtype)
        lookup[: len(values)] = values
        with create_geotiff(path, self.frame, dtype=dtype, nodata=nodata) as out:
            if notice:
                out.update_tags(TIFFTAG_IMAGEDESCRIPTION=notice)
            if dtype.startswith("u"):
                out.write_colormap(1, {entry.value: entry.rgb for entry in self.legend.classes})
            out.update_tags(1, **{NAME_TAG.format(c.value): c.name for c in self.legend.classes})
            for rows in self.frame.strips():
                window = ((rows.start, rows.stop), (0, self.frame.width))
                out.write(lookup[self.classes[rows]], 1, window=window)


def read_class_map(path: Path, frame: Frame | None = None) -> ClassMap:
    """Read a one-band raster of whole numbers, on its own grid or on `frame`."""
    with open_raster(path) as dataset:
        if (bands := len(data_bands(dataset))) != 1:
            raise InputError(
                f"{path.name} has {bands or 'several'} bands, but a map of classes has one. "
                "Check that the image and the labels are not swapped."
            )
        frame = frame or _showable(frame_of(dataset, path), path)
        classes = np.empty(frame.shape, np.uint8)
        seen: dict[int, int] = {}  # class value to its code, in order of appearance
        strips = list(frame.strips())
        for rows, strip in zip(
            strips, read_strips(path, frame, strips, categorical=True), strict=True
        ):
            classes[rows] = _encode(strip[0], seen, path)
        as_seen, in_order = (Legend.read(dataset, each) for each in (seen, sorted(seen)))
    class_map = ClassMap(frame, as_seen, classes).with_legend(in_order)
    if len(seen) > _MANY_CLASSES and _varies_like_a_measurement(class_map):
        raise _not_classes(path, f"{len(seen)} values that change from pixel to pixel")
    return class_map


def _showable(frame: Frame, path: Path) -> Frame:
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * frame.shape[::-1]
    if not np.isfinite(frame.to_world(corners)).all():
        raise InputError(
            f"{path.name} reaches past the edge of the Earth in its CRS, as a full disc does. "
            "Clip it, or reproject it to EPSG:4326."
        )
    return frame


def _varies_like_a_measurement(class_map: ClassMap) -> bool:
    """Classes lie in patches, and do not mostly border the values next to their own."""
    rows = class_map.classes[:: 1 + class_map.frame.height // 200].astype(int)
    steps = np.abs(np.diff(rows))[(rows[:, 1:] != MASKED) & (rows[:, :-1] != MASKED)]
    changes = steps[steps > 0]
    return len(changes) > 0.7 * len(steps) or int(np.sum(changes <= 2)) > 0.8 * len(changes)


def _not_classes(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path.name} holds {cause}, so it looks like a measurement and not a map of classes. "
        "Use a raster with one whole number for each class."
    )


def _encode(strip: np.ndarray, seen: dict[int, int], path: Path) -> np.ndarray:
    # Maps come in runs of one class, so only the first pixel of each run is looked up.
    flat = np.nan_to_num(strip.ravel(), copy=False, nan=np.inf)
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    values, run_values = np.unique(flat[starts], return_inverse=True)
    present = values[np.isfinite(values)]
    fractions = present[present % 1 != 0]
    if len(fractions) or len(seen.keys() | set(present[: MAX_CLASSES + 1])) > MAX_CLASSES:
        cause = f"{fractions[0]:g}" if len(fractions) else f"over {MAX_CLASSES} different values"
        raise _not_classes(path, cause)
    codes = np.array([*(seen.setdefault(int(v), len(seen)) for v in present), MASKED], np.uint8)
    return np.repeat(codes[run_values], np.diff(starts, append=len(flat))).reshape(strip.shape)
