"""Reading rasters strip by strip on another raster's grid, with what is missing as NaN."""

from collections.abc import Generator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
from rasterio.enums import MaskFlags

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.bands import Bands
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


def placed_like(frame: Frame, partner: Frame) -> Frame:
    """A raster with no CRS, such as a PNG with only a world file, takes its partner's."""
    if frame.crs is not None or partner.crs is None:
        return frame
    if shares_grid(partner, frame):
        return partner
    return replace(frame, crs=partner.crs) if frame.positioned else frame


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
        source = frame_of(dataset, path)
        with (
            nullcontext(bands.read)
            if shares_grid(source, frame)
            else resampled(bands, _comparable(source, frame, path), frame, categorical, as_tagged)
        ) as read:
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
    source = placed_like(source, frame)
    return None if shares_grid(source, frame) else coarser_pixels(source, frame)


def _comparable(source: Frame, frame: Frame, path: Path) -> Frame:
    source = placed_like(source, frame)
    if not (source.on_earth == frame.on_earth and source.positioned and frame.positioned):
        raise InputError(
            f"{path.name} ({source.height:,} × {source.width:,} pixels) cannot be aligned with "
            f"the labels ({frame.height:,} × {frame.width:,}), because one of them has no CRS. "
            "Give both a CRS, or export both on the same grid."
        )
    return source
