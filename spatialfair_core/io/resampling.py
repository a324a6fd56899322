"""A raster's bands on another grid, missing just where they are missing on their own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, Resampling
from rasterio.io import DatasetReader, MemoryFile
from rasterio.transform import array_bounds
from rasterio.vrt import WarpedVRT

from spatialfair_core.geometry import frame as frames
from spatialfair_core.geometry.frame import PLANE, Frame, Window, mesh
from spatialfair_core.io.bands import Bands, filled, impossible

_MESH = 33
_AS_FINE = 0.9  # pixels of a source for each of a frame
_HAIR = 1e-6  # pixels
_MARGIN = 2  # pixels, for what bulges between the points of the mesh


@contextmanager
def resampled(
    bands: Bands, source: Frame, frame: Frame, categorical: bool, as_tagged: bool
) -> Iterator[Callable[[Window], np.ndarray]]:
    """Like `bands.read`, for windows of `frame`.

    A finer image is averaged over the pixels that it has; all else takes the nearest pixel.
    """
    averaged = not categorical and _pixels_per_frame_pixel(source, frame) > 2
    whole = frame.window(frame.all_rows)
    # In averaging, GDAL smears the first row and column over the ground just beyond them.
    # A fence of one missing pixel before each row and column stops that.
    fence = int(averaged and not as_tagged and (_placed(source, frame, whole) < -_HAIR).any())
    resampling = Resampling.average if averaged else Resampling.nearest
    options = {"dtype": bands.dtype, "nodata": np.nan, "resampling": resampling}

    def read_cleaned(window: Window) -> np.ndarray:
        """Warp a copy in which all that is missing is NaN, in pieces that fit in memory."""
        height, width = (stop - start for start, stop in window)
        (top, bottom), (left, right) = needed = _source_window(source, frame, window)
        size = (bottom - top) * (right - left) * len(bands)
        if not size:
            return np.full((len(bands), height, width), np.nan, bands.dtype)
        if size > frames.STRIP_VALUES and height * width > 1:
            axis = int(width > height)
            return np.concatenate([read_cleaned(half) for half in _halves(window, axis)], 1 + axis)
        values = bands.read(needed)
        if fence:
            values = np.pad(values, [(0, 0), (fence, 0), (fence, 0)], constant_values=np.nan)
        corner = left - fence, top - fence
        return _warp_array(values, corner, source, frame, window, src_nodata=np.nan, **options)

    if fence or not _warps_as_stored(bands, averaged):
        yield read_cleaned
        return
    nodata = bands.nodata[0]
    with _warped(bands.dataset, source, frame, whole, src_nodata=nodata, **options) as warped:

        def read(window: Window) -> np.ndarray:
            values = warped.read(window=window)
            np.copyto(values, np.nan, where=impossible(values))
            if bands.may_be_filled:
                np.copyto(values, np.nan, where=filled(values))
            return values

        yield read


def _warps_as_stored(bands: Bands, averaged: bool) -> bool:
    """GDAL's warper heeds one kind of mask, believes any alpha tag, and averages fills in."""
    undeclared = bands.may_be_filled or np.dtype(bands.dataset.dtypes[0]).kind == "f"
    only_nodata = not (bands.has_mask or ColorInterp.alpha in bands.dataset.colorinterp)
    one_value = len(set(map(str, bands.nodata))) == 1  # as text, NaN equals NaN
    return only_nodata and one_value and bands.palette is None and not (averaged and undeclared)


def coarser_pixels(source: Frame, frame: Frame) -> np.ndarray | None:
    """For each pixel of `frame`, a number for the source's pixel that it takes its values from.

    None where the source is about as fine, or finer.
    """
    if _pixels_per_frame_pixel(source, frame) > _AS_FINE:
        return None
    whole = frame.window(frame.all_rows)
    (top, bottom), (left, right) = _source_window(source, frame, whole)
    numbers = np.arange(1, 1 + (bottom - top) * (right - left), dtype=np.uint32)
    return _warp_array(numbers.reshape(1, bottom - top, -1), (left, top), source, frame, whole)[0]


def _warped(
    dataset: DatasetReader, source: Frame, frame: Frame, window: Window, **options: Any
) -> WarpedVRT:
    (top, bottom), (left, right) = window
    return WarpedVRT(
        dataset,
        src_crs=_wrapping(source) if source.on_earth else PLANE,
        crs=frame.crs if frame.on_earth else PLANE,
        transform=frame.transform @ Affine.translation(left, top),
        height=bottom - top,
        width=right - left,
        tolerance=0.001,
        UNIFIED_SRC_NODATA="NO",  # a gap in one band is a gap in that band
        **options,
    )


def _warp_array(
    values: np.ndarray,
    corner: tuple[int, int],
    source: Frame,
    frame: Frame,
    window: Window,
    **options: Any,
) -> np.ndarray:
    """Bands that start at the column and row `corner` of `source`, on a window of `frame`."""
    transform = source.transform @ Affine.translation(*corner)
    profile = {"transform": transform, "dtype": values.dtype, "interleave": "band"}
    with MemoryFile() as memory:
        with memory.open("GTiff", *values.shape[::-1], **profile) as copy:
            copy.write(values)
        with memory.open() as copy, _warped(copy, source, frame, window, **options) as warped:
            return warped.read()


def _source_window(source: Frame, frame: Frame, window: Window) -> Window:
    placed = _placed(source, frame, window)
    known = np.isfinite(placed).all(axis=1)
    if not known.any():
        return (0, 0), (0, 0)
    low, high = placed[known].min(axis=0), placed[known].max(axis=0)
    # Near the edge of a projection, much ground lies between two points of the mesh.
    margin = _MARGIN + (high - low) / (_MESH if known.all() else 2)
    ends = np.array([np.floor(low - margin), np.ceil(high + margin)])
    (left, top), (right, bottom) = ends.clip(0, source.shape[::-1]).astype(int).tolist()
    return (top, bottom), (left, right)


def _placed(source: Frame, frame: Frame, window: Window) -> np.ndarray:
    """A mesh over a window of `frame`, as (n, 2) points in the source's pixel space."""
    return source.from_world(frame.to_world(mesh(window, _MESH)))


def _halves(window: Window, axis: int) -> list[Window]:
    start, stop = window[axis]
    middle = (start + stop) // 2
    spans = [(start, middle), (middle, stop)]
    return [(window[0], span) if axis else (span, window[1]) for span in spans]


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
