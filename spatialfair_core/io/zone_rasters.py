"""Partitionings from a raster of zone numbers."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import OUTSIDE
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.io.alignment import read_strips
from spatialfair_core.io.bands import Bands
from spatialfair_core.io.fill_values import (
    LIKELY_FILLS,
    USUAL_NODATA,
    Meaning,
    is_margin,
    meaning_among,
    only_frames,
)
from spatialfair_core.io.rasters import open_raster

SEARCHED = "searched_on"

_SAMPLE_SIDE = 512
_MANY_VALUES = 20


def read_zone_raster(path: Path, frame: Frame, name: str) -> Regions:
    with open_raster(path) as dataset:
        _refuse_image(Bands.of_classes(dataset), path)
        searched = dataset.tags().get(SEARCHED)
    strips = read_strips(path, frame, list(frame.strips()), categorical=True)
    values = np.concatenate([strip[0] for strip in strips])
    empty = ~np.isfinite(values) | np.isin(values, USUAL_NODATA)
    found = np.unique(values[~empty])
    if (found % 1).any():
        raise InputError(f"{path.name} holds fractions. Use one whole number for each zone.")
    fills = _fills(values, empty, found.astype(int).tolist())
    found = found[~np.isin(found, fills)]
    zones = np.where(empty | np.isin(values, fills), OUTSIDE, np.searchsorted(found, values))
    regions = Regions.from_zones(frame, name, [f"{value:.0f}" for value in found], zones)
    return replace(regions, searched=searched)


def _fills(values: np.ndarray, empty: np.ndarray, found: list[int]) -> list[int]:
    """The values that stand for the ground around the zones."""
    fills = [
        value
        for value in {*found} & {*LIKELY_FILLS}
        if meaning_among(value, found) is Meaning.LIKELY_FILL and is_margin(values == value, empty)
    ]
    return [0, *fills] if only_frames(values == 0) else fills


def _refuse_image(bands: Bands, path: Path) -> None:
    if len(bands) != 1:
        cause = f"has {len(bands)} bands"
    elif _is_measurement(_centre(bands)):
        cause = "has values that change from pixel to pixel"
    else:
        return
    raise InputError(
        f"{path.name} {cause}, so it looks like an image and not like borders. Use polygons, or "
        "a raster with one band and one whole number for each zone."
    )


def _centre(bands: Bands) -> np.ndarray:
    """On the raster's own grid, since resampling changes how rough it is."""
    rows, cols = (
        (max(0, side - _SAMPLE_SIDE) // 2, min(side, (side + _SAMPLE_SIDE) // 2))
        for side in bands.dataset.shape
    )
    return bands.read((rows, cols))[0]


def _is_measurement(values: np.ndarray) -> bool:
    """An image's values each recur in many specks: single pixels, or beside similar values.

    Zones may be tiny, in several parts, or numbered in order, but are not all of these.
    """
    from scipy import ndimage  # slow to import

    valid = np.isfinite(values)
    found = np.unique(values[valid])
    if len(found) <= _MANY_VALUES:
        return False
    ranks = np.where(valid, np.searchsorted(found, values), np.nan)
    down, across = np.diff(ranks, axis=0), np.diff(ranks, axis=1)
    # At twice the size, there is a place between two pixels to say whether they are joined.
    joined = np.zeros(2 * np.array(values.shape) - 1, bool)
    joined[::2, ::2], joined[1::2, ::2], joined[::2, 1::2] = valid, down == 0, across == 0
    parts = ndimage.label(joined)[1] / len(found)
    steps = np.abs(np.concatenate([down.ravel(), across.ravel()]))
    changes = steps[steps > 0]
    if not len(changes):
        return False
    rough = len(changes) > 0.6 * np.isfinite(steps).sum()
    graded = np.median(changes) < 0.5 * np.nanstd(ranks)
    return bool((rough and parts > 1.5) or (graded and parts > 10))
