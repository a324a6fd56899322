"""A raster's bands on its own grid: which of them hold data, and where that is missing."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader

from spatialfair_core.geometry.frame import Window
from spatialfair_core.io.alpha import tagged_alpha, true_alpha

USUAL_FILL = -9999
# No data where every band of a file holds the same one, whatever the file declares.
COMMON_FILLS = (-999, -9999, -99999, -32767, -(2**15), 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1)
COLOURS = ("red", "green", "blue")

# No sensor measures this much: it is infinity, or a fill value that was never declared.
_FILL_MAGNITUDE = 1e30


@dataclass(frozen=True, eq=False)
class Bands:
    """How an open raster is read. Nodata, NaN, a mask and an alpha band all count, together.

    `data` and `alpha` are band numbers, and `nodata` has a value or None for each of `data`.
    `palette` is (3, indices): the colours that stand in for a paletted image's one band.
    """

    dataset: DatasetReader
    data: list[int]
    alpha: list[int]
    nodata: list[float | None]
    has_mask: bool
    dtype: str
    palette: np.ndarray | None
    may_be_filled: bool

    @classmethod
    def of_classes(cls, dataset: DatasetReader) -> Self:
        """Codes as they are stored, in a type that keeps them exact."""
        return cls._of(dataset, "float64", None, as_tagged=True)

    @classmethod
    def of_image(cls, dataset: DatasetReader, as_tagged: bool = False) -> Self:
        """`as_tagged` believes every alpha tag, and reads a palette's indices."""
        undeclared = set(dataset.nodatavals) == {None}
        fill = USUAL_FILL if undeclared and np.can_cast(np.int16, dataset.dtypes[0]) else None
        return cls._of(dataset, "float32", fill, as_tagged)

    @classmethod
    def _of(cls, dataset: DatasetReader, dtype: str, fill: int | None, as_tagged: bool) -> Self:
        alpha = tagged_alpha(dataset) if as_tagged else true_alpha(dataset)
        data = [band for band in dataset.indexes if band not in alpha]
        declared = dataset.nodatavals
        nodata = [declared[band - 1] if fill is None else fill for band in data]
        flags = {frozenset(each) for each in dataset.mask_flag_enums}
        # A PNG's transparent colour is missing only where all of its channels match.
        if keyed := {MaskFlags.per_dataset, MaskFlags.nodata} in flags:
            nodata = [None] * len(data)
        has_mask = keyed or any(each <= {MaskFlags.per_dataset} for each in flags)
        palette = None if as_tagged else _palette(dataset)
        may_be_filled = not as_tagged and np.dtype(dataset.dtypes[0]).itemsize > 1
        return cls(dataset, data, alpha, nodata, has_mask, dtype, palette, may_be_filled)

    def __len__(self) -> int:
        return len(self.data) if self.palette is None else len(COLOURS)

    def read(self, window: Window) -> np.ndarray:
        """(bands, rows, columns) floats, before any scale and offset. NaN is missing."""
        raw = self.dataset.read(self.data, window=window)
        missing = [impossible(raw)] if raw.dtype.kind == "f" else []
        if len(set(self.nodata)) > 1:
            missing.append(np.stack([*map(_equals, raw, self.nodata)]))
        elif self.nodata[0] is not None:
            missing.append(_equals(raw, self.nodata[0]))  # GDAL's own mask would read it again
        if self.may_be_filled:
            missing.append(filled(raw))
        if self.has_mask:
            missing.append(self.dataset.read_masks(self.data, window=window) == 0)
        missing += [~(self.dataset.read(band, window=window) > 0) for band in self.alpha]
        if self.palette is None:
            with np.errstate(over="ignore"):
                values = raw.astype(self.dtype, copy=False)
        else:
            values = self.palette[:, raw[0]]
        if missing:
            np.copyto(values, np.nan, where=functools.reduce(np.logical_or, missing))
        return values

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """With the file's scale and offset applied."""
        scales, offsets = (
            np.array(each, self.dtype)[np.array(self.data) - 1, None, None]
            for each in (self.dataset.scales, self.dataset.offsets)
        )
        if self.palette is None and ((scales != 1).any() or offsets.any()):
            return values * scales + offsets
        return values


def impossible(values: np.ndarray) -> np.ndarray:
    """NaN, infinities, and the huge values that programs fill floats with."""
    return ~(np.abs(values) < _FILL_MAGNITUDE)


def filled(values: np.ndarray) -> np.ndarray:
    """The pixels of (bands, rows, columns) values that hold one of COMMON_FILLS in every band."""
    first = values[0]
    found = (first <= -999) | (first >= 2**15 - 1)
    if found.any():
        own = values[:, found]
        found[found] = np.isin(own[0], COMMON_FILLS) & (own == own[0]).all(axis=0)
    return found


def _equals(raw: np.ndarray, nodata: float | None) -> np.ndarray:
    if nodata is None:
        return np.zeros(raw.shape, bool)
    # An int spares a conversion of the whole array, but GDAL rounds 64-bit values to a double.
    if raw.dtype.kind != "f" and raw.itemsize < 8 and float(nodata).is_integer():
        return raw == int(nodata)
    with np.errstate(over="ignore"):
        return raw == float(nodata)


def _palette(dataset: DatasetReader) -> np.ndarray | None:
    kinds = [kind for kind in dataset.colorinterp if kind != ColorInterp.alpha]
    if kinds != [ColorInterp.palette] or dataset.dtypes[0] not in ("uint8", "uint16"):
        return None
    entries = np.array(list(dataset.colormap(1).values()))
    visible = np.flatnonzero(entries[:, 3])
    palette = np.full((len(COLOURS), np.iinfo(dataset.dtypes[0]).max + 1), np.nan, "float32")
    palette[:, visible] = entries[visible, :3].T
    return palette
