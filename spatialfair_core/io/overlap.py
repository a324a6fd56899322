"""Whether a raster lies where the labels do."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.alignment import shares_grid
from spatialfair_core.io.rasters import frame_of, open_raster
from spatialfair_core.names import listed


def alignment_notes(
    parts: Sequence[tuple[Path, str | None]], labels_path: Path, frame: Frame
) -> list[str]:
    """Which rasters will be resampled to `frame`. Raises for one that lies elsewhere."""
    resampled: dict[str, None] = {}
    for path, variable in parts:
        with open_raster(path, variable) as dataset:
            source = frame_of(dataset, path)
        if shares_grid(source, frame):
            continue
        resampled[path.name] = None
        if source.on_earth and frame.on_earth and not _may_overlap(source, frame):
            raise InputError(
                f"{path.name} and {labels_path.name} do not overlap: they lie around "
                f"{_place(source)} and {_place(frame)}. Check that both show the same area, and "
                "that each has the right CRS."
            )
    return [f"{listed(resampled)}: resampled to the labels' grid."] if resampled else []


def _may_overlap(source: Frame, frame: Frame) -> bool:
    for one, other in ((source, frame), (frame, source)):
        ring = shapely.get_coordinates(one.outline.segmentize(max(one.shape) / 16))
        placed = other.from_world(one.to_world(ring))
        placed = placed[np.isfinite(placed).all(axis=1)]
        if shapely.multipoints(placed).envelope.intersects(other.outline):
            return True
    return False


def _place(frame: Frame) -> str:
    lon, lat = frame.to_world(np.array([[frame.width / 2, frame.height / 2]]))[0]
    return f"{abs(lat):.2f}°{'N' if lat >= 0 else 'S'} {abs(lon):.2f}°{'E' if lon >= 0 else 'W'}"
