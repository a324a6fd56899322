"""Finished maps as probabilities: rasters with one band a class, or classes read as certain."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from spatialfair_core.data.class_rasters import class_frame, read_class_strip
from spatialfair_core.data.layers import MAX_CLASSES, Layer, translated
from spatialfair_core.data.legend import LabelClass, Legend, default_colour
from spatialfair_core.data.observations import MASKED
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.bands import Bands
from spatialfair_core.io.imagery import Imagery, has_data
from spatialfair_core.io.rasters import open_raster
from spatialfair_core.names import folded, listed
from spatialfair_core.workers import parallel_map

# Of the usual sum of a pixel's bands: how far rounding may move it, and in how many it must hold.
_ROUNDING, _MOST_PIXELS = 0.1, 0.95
_SAMPLED = 10_000


@dataclass(frozen=True, kw_only=True)
class Probabilities(Imagery):
    """A finished map, read as one band for each class of a legend. They add up to 1, or are NaN.

    `bands` is the file's own, or None for a raster of classes. `positions` gives each class value
    of the file, or each of its `values` in the order of its bands, a position in the legend.
    """

    bands: Imagery | None
    values: tuple[int, ...]
    positions: dict[int, int]

    @classmethod
    def of(
        cls,
        path: Path,
        frame: Frame,
        legend: Legend,
        positions: dict[int, int],
        values: Sequence[int] | None,
    ) -> Self:
        names = tuple(each.name for each in legend.classes)
        return cls(
            ((path.absolute(), None),),
            frame,
            names,
            (len(names),),
            bands=replace(Imagery.open(path), frame=frame) if values else None,
            values=tuple(values or ()),
            positions=positions,
        )

    def likeliest(self, rows: slice) -> np.ndarray:
        """Positions in the legend, or MASKED."""
        probabilities = self._strip(rows)
        return np.where(has_data(probabilities), probabilities.argmax(0), MASKED).astype(np.uint8)

    def _read(self, strips: list[slice]) -> Iterator[tuple[slice, np.ndarray]]:
        return ((rows, self._strip(rows)) for rows in strips)

    def _strip(self, rows: slice) -> np.ndarray:
        count = len(self.band_names)
        if self.bands is None:
            classes, values = read_class_strip(self.paths[0], self.frame, rows)
            classes = translated(classes, [self.positions.get(each, MASKED) for each in values])
            found = (classes == np.arange(count, dtype=np.uint8)[:, None, None]).astype(np.float32)
        else:
            ((_, bands),) = self.bands.strips(rows)
            found = np.zeros((count, *bands.shape[1:]), np.float32)
            for value, band in zip(self.values, _as_classes(bands, self.paths[0]), strict=True):
                if value in self.positions:
                    found[self.positions[value]] += band
        with np.errstate(invalid="ignore"):
            return np.divide(found, found.sum(axis=0), out=found)


def has_a_band_for_each_class(path: Path) -> bool:
    """Whether a raster has several bands that add up to the same in each pixel, in any unit."""
    with open_raster(path) as dataset:
        if len(Bands.of_classes(dataset)) == 1:  # as an image, its palette would be three bands
            return False
    imagery = Imagery.open(path)
    if not 1 < len(imagery.band_names) <= MAX_CLASSES:
        return False
    for _, values in imagery.strips():
        pixels = np.nan_to_num(values.reshape(len(values), -1))
        if len(present := np.flatnonzero(pixels.any(axis=0))):
            # Each distinct pixel counts once, or one prevailing colour would pass for a constant.
            distinct = np.unique(pixels[:, present[:: 1 + len(present) // _SAMPLED]], axis=1)
            usual = np.median(sums := distinct.sum(axis=0))
            alike = np.mean(abs(sums - usual) <= _ROUNDING * usual) >= _MOST_PIXELS
            return bool(alike and distinct.min() >= 0)
    return False


def is_one_probability(path: Path) -> bool:
    """Whether all of a raster's values lie from 0 to 1."""
    return not any(((v < 0) | (v > 1)).any() for _, v in Imagery.open(path).strips())


def map_frame(path: Path, *, by_band: bool) -> Frame:
    return Imagery.open(path).frame if by_band else class_frame(path)


def band_values(path: Path, labels: Legend) -> list[int] | None:
    """The class value of each band of probabilities, or None where that cannot be told.

    Bands go by their names, or by the order of the labels' values, or else count from 0 or 1. A
    single band stands for both of two classes.
    """
    names, values = Imagery.open(path).band_names, labels.values
    if len(names) == 1:
        return values
    by_name = {folded(each.name): each.value for each in labels.classes}
    if len(by_name.keys() & {*map(folded, names)}) > 1:
        spare = itertools.count(max(values) + 1)
        return [
            by_name.pop(name) if name in by_name else next(spare) for name in map(folded, names)
        ]
    numbers = [int(found[0]) for name in names if (found := re.search(r"\d{1,9}$", name))]
    if len({*numbers}) == len(names) and numbers not in (_counted(names, 0), _counted(names, 1)):
        return numbers if len({*numbers} & {*values}) > 1 else None
    if len(names) == len(values):
        return values
    numbers = _counted(names, 0 if 0 in values else 1)
    return numbers if {*values} <= {*numbers} else None


def band_legend(
    path: Path, labels: Legend, values: list[int] | None
) -> tuple[Legend, list[int], str]:
    """The classes of probabilities, each band's value, and a note. With no `values`, they count."""
    own = Imagery.open(path).band_names
    names = own if len(own) > 1 else ("band 1", "band 2")
    known = {each.value: each for each in labels.classes} if values else {}
    values = values or _counted(names, 1)
    classes = [
        known.get(value) or LabelClass(value, _name(name, value), default_colour(at))
        for at, (value, name) in enumerate(zip(values, names, strict=True))
    ]
    found = listed(each.name for each in classes)
    note = f"The bands of {path.name} are read as probabilities of {found}."
    if len(own) == 1:
        note = f"{path.name} is read as the probability of {classes[1].name}."
    return Legend(tuple(sorted(classes, key=lambda each: each.value))), values, note


def read_likeliest(path: Path, reference: Layer, legend: Legend, values: list[int]) -> Layer:
    """The likeliest class, on the reference's frame or at its points."""
    frame, positions = reference.frame, {value: at for at, value in enumerate(legend.values)}
    frame.check_fits_in_memory(path.name)
    probabilities = Probabilities.of(path, frame, legend, positions, values)
    strips = parallel_map(probabilities.likeliest, probabilities.row_ranges())
    layer = Layer(frame, legend, np.concatenate(list(strips)))
    if not reference.points:
        return layer
    at_points = layer.values[reference.points]
    return replace(layer, values=at_points, points=reference.points, overview=layer.preview)


def _as_classes(bands: np.ndarray, path: Path) -> np.ndarray:
    """A single band becomes two. A missing band counts as 0, which is often declared as nodata."""
    if len(bands) == 1:
        bands = np.concatenate([1 - bands, bands])
    if (bands < 0).any():
        raise InputError(f"{path.name} holds negative probabilities. Check its nodata value.")
    return np.nan_to_num(bands, copy=False)


def _counted(names: Sequence[str], first: int) -> list[int]:
    return list(range(first, first + len(names)))


def _name(band_name: str, value: int) -> str:
    return f"Class {value}" if re.fullmatch(r"band \d+", folded(band_name)) else band_name
