"""Rasters of classes, read into and written from one byte a pixel."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from spatialfair_core.errors import InputError
from spatialfair_core.scenes.alignment import read_bytes, read_strips
from spatialfair_core.scenes.class_names import encode_class_names, sidecar
from spatialfair_core.scenes.frame import Frame
from spatialfair_core.scenes.legend import NAME_TAG, Legend
from spatialfair_core.scenes.rasters import create_geotiff, data_bands, frame_of, open_raster
from spatialfair_core.workers import spread

MASKED = 255
MAX_CLASSES = 255
DEMONSTRATION = "Demonstration: this model was made unfair on purpose. Do not use it for decisions."

MANY_CLASSES = 50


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
        return ClassMap(self.frame, legend, _translated(self.classes, positions), self.weights)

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


def read_notice(path: Path) -> str | None:
    """A map from a demonstration of bias says so in its tags."""
    with open_raster(path) as dataset:
        return DEMONSTRATION if DEMONSTRATION in dataset.tags().values() else None


def read_class_map(path: Path, frame: Frame | None = None) -> ClassMap:
    """Read a one-band raster of whole numbers, on its own grid or on `frame`."""
    own = class_frame(path)
    (frame := frame or own).check_fits_in_memory(path.name)
    return join_strips(
        path, frame, list(spread(partial(read_class_strip, path, frame), frame.strips()))
    )


def class_frame(path: Path) -> Frame:
    """The grid of a raster that is to be read as classes."""
    with open_raster(path) as dataset:
        if (bands := len(data_bands(dataset))) != 1:
            raise InputError(
                f"{path.name} has {bands or 'several'} bands, but a map of classes has one. "
                "Check that the image and the labels are not swapped."
            )
        frame = frame_of(dataset, path)
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * frame.shape[::-1]
    if not np.isfinite(frame.to_world(corners)).all():
        raise InputError(
            f"{path.name} reaches past the edge of the Earth in its CRS, as a full disc does. "
            "Clip it, or reproject it to EPSG:4326."
        )
    return frame


def read_class_strip(path: Path, frame: Frame, rows: slice) -> tuple[np.ndarray, list[int]]:
    """Each pixel's position among the class values in a strip, or MASKED, and those values."""
    codes, meanings = read_codes(path, frame, rows)
    histogram = Image.fromarray(codes).histogram()  # several times quicker than NumPy's
    return renumbered(codes, meanings, np.flatnonzero(histogram).tolist())


def renumbered(
    codes: np.ndarray, meanings: dict[int, int], occurring: Collection[int]
) -> tuple[np.ndarray, list[int]]:
    """Codes as positions among the class values that occur, and those values."""
    used = sorted(meanings.keys() & occurring)
    positions = np.full(MASKED + 1, MASKED)
    positions[used] = range(len(used))
    return _translated(codes, positions.tolist()), [meanings[code] for code in used]


def read_codes(path: Path, frame: Frame, rows: slice) -> tuple[np.ndarray, dict[int, int]]:
    """A strip as one byte a pixel, and the class value of each byte that has one."""
    if plain := read_bytes(path, frame, rows):
        raw, nodata = plain
        return raw, {value: value for value in range(MASKED + 1) if value != nodata}
    (strip,) = read_strips(path, frame, [rows], categorical=True)
    # Maps come in runs of one class, so only the first pixel of each run is looked up.
    flat = np.nan_to_num(strip.ravel(), copy=False, nan=np.inf)
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    found, runs = np.unique(flat[starts], return_inverse=True)
    _check_classes(path, found := found[np.isfinite(found)])
    runs = np.where(runs < len(found), runs, MASKED).astype(np.uint8)
    classes = np.repeat(runs, np.diff(starts, append=len(flat)))
    return classes.reshape(strip.shape[1:]), dict(enumerate(found.astype(int).tolist()))


def join_strips(
    path: Path, frame: Frame | None, strips: list[tuple[np.ndarray, list[int]]]
) -> ClassMap:
    """Strips from `read_class_strip` as one map. Thinned strips have no `frame`."""
    values = sorted({value for _, own in strips for value in own})
    _check_classes(path, np.array(values))
    classes = np.concatenate(
        [
            part if own == values else _translated(part, [*map(values.index, own)])
            for part, own in strips
        ]
    )
    with open_raster(path) as dataset:
        class_map = ClassMap(
            frame or Frame(len(classes), classes.shape[1]), Legend.read(dataset, values), classes
        )
    if frame:
        refuse_measurement(path, classes, values)
    return class_map


def refuse_measurement(path: Path, classes: np.ndarray, values: list[int]) -> None:
    """Classes lie in patches, and do not mostly border the values next to their own."""
    if len(values) <= MANY_CLASSES:
        return
    rows = classes[:: 1 + len(classes) // 200].astype(int)
    steps = np.abs(np.diff(rows))[(rows[:, 1:] != MASKED) & (rows[:, :-1] != MASKED)]
    changes = steps[steps > 0]
    if len(changes) > 0.7 * len(steps) or int(np.sum(changes <= 2)) > 0.8 * len(changes):
        raise _not_classes(path, f"{len(values)} values that change from pixel to pixel")


def _translated(classes: np.ndarray, positions: list[int]) -> np.ndarray:
    """Pillow's look-up is quicker than NumPy's, and lets other threads run."""
    table = positions + [MASKED] * (MASKED + 1 - len(positions))
    return np.array(Image.fromarray(classes).point(table)) if classes.size else classes


def _check_classes(path: Path, values: np.ndarray) -> None:
    if len(fractions := values[values % 1 != 0]):
        raise _not_classes(path, f"{fractions[0]:g}")
    if len(values) > MAX_CLASSES:
        raise _not_classes(path, f"over {MAX_CLASSES} different values")


def _not_classes(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path.name} holds {cause}, so it looks like a measurement and not a map of classes. "
        "Use a raster with one whole number for each class."
    )
