"""Reading rasters strip by strip on another raster's grid, with what is missing as NaN."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.enums import MaskFlags

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.bands import Bands, Window
from spatialfair_core.io.rasters import frame_of, open_raster
from spatialfair_core.io.resampling import coarser_pixels, resampled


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
    as_tagged: bool = False,
) -> Generator[np.ndarray, None, None]:
    """Yield (bands, rows, width) floats on `frame`, NaN where the file has no data.

    A finer image is averaged; everything else takes the nearest pixel.
    """
    # A single strip is one of many that are being read at once.
    with open_raster(path, variable, "ALL_CPUS" if len(strips) > 1 else "1") as dataset:
        bands = Bands.of_classes(dataset) if categorical else Bands.of_image(dataset, as_tagged)
        with _on_frame(bands, path, frame, categorical, as_tagged) as read:
            for rows in strips:
                values = read(frame.window(rows))
                yield values if categorical else bands.scaled(values)


def read_bytes(path: Path, frame: Frame, rows: slice) -> tuple[np.ndarray, float | None] | None:
    """A strip and its nodata value, if the raster is plain bytes on `frame`, as most maps are."""
    with open_raster(path) as dataset:
        plain = (
            dataset.dtypes == ("uint8",) and MaskFlags.per_dataset not in dataset.mask_flag_enums[0]
        )
        if not (plain and shares_grid(frame_of(dataset, path), frame)):
            return None
        return dataset.read(1, window=frame.window(rows)), dataset.nodata


def shared_pixels(source: Frame, frame: Frame) -> np.ndarray | None:
    """Where `source` is coarser than `frame`: a number that pixels with one source pixel share."""
    return None if shares_grid(source, frame) else coarser_pixels(_with_crs(source, frame), frame)


def _with_crs(source: Frame, frame: Frame) -> Frame:
    """A raster with only a world file, such as a PNG, takes the frame's CRS."""
    return replace(source, crs=frame.crs) if source.crs is None and source.positioned else source


def _on_frame(
    bands: Bands, path: Path, frame: Frame, categorical: bool, as_tagged: bool
) -> AbstractContextManager[Callable[[Window], np.ndarray]]:
    source = frame_of(bands.dataset, path)
    if shares_grid(source, frame):
        return nullcontext(bands.read)
    source = _with_crs(source, frame)
    comparable = source.on_earth == frame.on_earth and source.positioned and frame.positioned
    if not comparable:
        raise InputError(
            f"{path.name} ({source.height:,} × {source.width:,} pixels) cannot be aligned with "
            f"the labels ({frame.height:,} × {frame.width:,}), because one of them has no CRS. "
            "Give both a CRS, or export both on the same grid."
        )
    return resampled(bands, source, frame, categorical=categorical, as_tagged=as_tagged)
