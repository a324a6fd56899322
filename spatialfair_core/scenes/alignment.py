"""Reading rasters strip by strip on another raster's grid, with what is missing as NaN."""

import functools
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.crs import CRS
from rasterio.enums import MaskFlags, Resampling
from rasterio.io import DatasetReader
from rasterio.transform import array_bounds
from rasterio.vrt import WarpedVRT

from spatialfair_core.errors import InputError
from spatialfair_core.scenes.frame import PLANE, Frame
from spatialfair_core.scenes.rasters import (
    data_bands,
    frame_of,
    open_raster,
)

USUAL_FILL = -9999

# No sensor measures this much: it is infinity, or a fill value that was never declared.
_FILL_MAGNITUDE = 1e30


def lacks_mask(path: Path) -> bool:
    """Whether an undeclared USUAL_FILL is taken as nodata in this image."""
    with open_raster(path) as dataset:
        return _may_hold_fill(dataset)


def shares_grid(source: Frame, frame: Frame) -> bool:
    """Whether pixels correspond one to one. Equal size decides where a raster has no position."""
    if source.shape != frame.shape:
        return False
    if not (source.positioned and frame.positioned):
        return True
    same_crs = source.crs is None or frame.crs is None or source.crs == frame.crs
    drift = ~frame.transform @ source.transform
    corners = (np.array([0, frame.width, 0]), np.array([0, 0, frame.height]))
    return same_crs and bool(np.allclose(drift @ corners, corners, rtol=0, atol=0.01))


def read_strips(
    path: Path,
    frame: Frame,
    strips: list[slice],
    *,
    categorical: bool = False,
    variable: str | None = None,
) -> Generator[np.ndarray, None, None]:
    """Yield (bands, rows, width) floats on `frame`, NaN where the file has no data.

    A finer image is averaged; everything else takes the nearest pixel.
    """
    # A single strip is one of many that are being read at once.
    with open_raster(path, variable, "ALL_CPUS" if len(strips) > 1 else "1") as dataset:
        bands = data_bands(dataset)
        dtype = "float64" if categorical else "float32"  # class codes must stay exact
        scales, offsets = (
            np.array(values, dtype)[np.array(bands) - 1, None, None]
            for values in (dataset.scales, dataset.offsets)
        )
        fill = None if categorical or not _may_hold_fill(dataset) else USUAL_FILL
        with _on_frame(dataset, path, frame, dtype, categorical, fill) as aligned:
            for rows in strips:
                raw, missing = _read(aligned, bands, rows, fill)
                values = raw.astype(dtype, copy=False)
                if missing is not None:
                    np.copyto(values, np.nan, where=missing)
                if not categorical and ((scales != 1).any() or offsets.any()):
                    values = values * scales + offsets
                yield values


def read_bytes(path: Path, frame: Frame, rows: slice) -> tuple[np.ndarray, float | None] | None:
    """A strip and its nodata value, if the raster is plain bytes on `frame`, as most maps are."""
    with open_raster(path) as dataset:
        plain = (
            dataset.dtypes == ("uint8",) and MaskFlags.per_dataset not in dataset.mask_flag_enums[0]
        )
        if not (plain and shares_grid(frame_of(dataset, path), frame)):
            return None
        return dataset.read(1, window=frame.window(rows)), dataset.nodata


@contextmanager
def _on_frame(
    dataset: DatasetReader,
    path: Path,
    frame: Frame,
    dtype: str,
    categorical: bool,
    fill: int | None,
) -> Iterator[Any]:
    source = frame_of(dataset, path)
    if shares_grid(source, frame):
        yield dataset
        return
    if source.crs is None and source.positioned:  # such as a PNG with only a world file
        source = replace(source, crs=frame.crs)
    comparable = source.on_earth == frame.on_earth and source.positioned and frame.positioned
    if not comparable:
        raise InputError(
            f"{path.name} ({source.height:,} × {source.width:,} pixels) cannot be aligned with "
            f"the labels ({frame.height:,} × {frame.width:,}), because one of them has no CRS. "
            "Give both a CRS, or export both on the same grid."
        )
    averaged = not categorical and _pixels_per_frame_pixel(source, frame) > 2
    with WarpedVRT(
        dataset,
        src_crs=_wrapping(source) if source.on_earth else PLANE,
        src_nodata=dataset.nodata if fill is None else fill,
        crs=frame.crs if frame.on_earth else PLANE,
        transform=frame.transform,
        height=frame.height,
        width=frame.width,
        dtype=dtype,
        nodata=np.nan,
        resampling=Resampling.average if averaged else Resampling.nearest,
        tolerance=0.001,
    ) as warped:
        yield warped


def _read(
    dataset: Any, bands: list[int], rows: slice, fill: int | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Values in their own type, and where they are missing."""
    window = ((rows.start, rows.stop), (0, dataset.width))
    raw, missing = dataset.read(bands, window=window), []
    if raw.dtype.kind == "f":
        missing.append(~(np.abs(raw) < _FILL_MAGNITUDE))
    if not isinstance(dataset, WarpedVRT):  # warping has already turned every mask into NaN
        flags = {flag for band in bands for flag in dataset.mask_flag_enums[band - 1]}
        if (
            flags == {MaskFlags.nodata}
            and raw.dtype.kind != "f"
            and len(set(dataset.nodatavals)) == 1
        ):
            missing.append(raw == int(dataset.nodata))  # GDAL's own mask would read it all again
        elif fill is not None:
            missing.append(raw == fill)
        elif flags != {MaskFlags.all_valid}:
            missing.append(dataset.read_masks(bands, window=window) == 0)
    return raw, functools.reduce(np.logical_or, missing) if missing else None


def _may_hold_fill(dataset: DatasetReader) -> bool:
    unmasked = all(MaskFlags.all_valid in flags for flags in dataset.mask_flag_enums)
    return unmasked and bool(dataset.count) and np.can_cast(np.int16, dataset.dtypes[0])


def _wrapping(frame: Frame) -> CRS:
    """GDAL finds longitudes beyond ±180 only in a CRS that says where they wrap round."""
    assert frame.crs
    west, _, east, _ = array_bounds(*frame.shape, frame.transform)
    if not frame.crs.is_geographic or max(abs(west), abs(east)) <= 180:
        return frame.crs
    return CRS.from_dict(frame.crs.to_dict() | {"lon_wrap": (west + east) / 2})


def _pixels_per_frame_pixel(source: Frame, frame: Frame) -> float:
    corners = np.array([[0, 0], [1, 0], [0, 1]]) + np.array([frame.width, frame.height]) / 2
    origin, right, down = source.from_world(frame.to_world(corners))
    with np.errstate(invalid="ignore"):
        (a, b), (c, d) = right - origin, down - origin
        return float(abs(a * d - b * c))
