"""Telling an alpha band from a measurement that is only tagged as one.

GDAL tags any four bands of bytes as red, green, blue and alpha, so in aerial and drone images
the fourth is often near-infrared.
"""

import functools
import re
from pathlib import Path

import numpy as np
from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader

from spatialfair_core.errors import InputError
from spatialfair_core.io.rasters import open_raster

_DOUBTFUL_BAND = 4
_SAMPLE_SIDE = 512
_OPAQUE = (1, 100, 255, 32767, 65535)
_FEW_LEVELS = 4
# The share of visible pixels that are fully opaque or, in a measurement, saturated.
_MOST_SATURATED, _LEAST_OPAQUE = 0.3, 0.6


def tagged_alpha(dataset: DatasetReader) -> list[int]:
    """The numbers of the bands that the file calls alpha, if it has others for them to mask."""
    kinds = zip(dataset.indexes, dataset.colorinterp, strict=True)
    tagged = [band for band, kind in kinds if kind == ColorInterp.alpha]
    return tagged if len(tagged) < dataset.count else []


def true_alpha(dataset: DatasetReader) -> list[int]:
    """The numbers of the bands that are transparency."""
    tagged = tagged_alpha(dataset)
    if _DOUBTFUL_BAND in tagged:
        path = Path(dataset.files[0])
        status = path.stat()
        if not _is_transparency(path, status.st_mtime_ns, status.st_size):
            tagged.remove(_DOUBTFUL_BAND)
    return tagged


@functools.lru_cache(maxsize=1024)
def _is_transparency(path: Path, *version: int) -> bool:
    with open_raster(path) as dataset:
        description = (dataset.descriptions[_DOUBTFUL_BAND - 1] or "").casefold()
        if re.search("nir|infra|alpha", description):
            return "alpha" in description
        shape = [min(side, _SAMPLE_SIDE) for side in dataset.shape]
        sample = dataset.read([1, 2, 3, _DOUBTFUL_BAND], out_shape=(4, *shape))
    colours, fourth = sample[:3], sample[3]
    # A white collar or a cloud is the same in every band, and tells nothing.
    telling = (fourth > 0) & (colours != fourth).any(axis=0)
    levels, pixels = np.unique(fourth[telling], return_counts=True)
    if len(levels) <= 1 or (len(levels) <= _FEW_LEVELS and levels[-1] in _OPAQUE):
        return True
    opaque = pixels[-1] / pixels.sum()
    if opaque <= _MOST_SATURATED:
        return False
    if opaque >= _LEAST_OPAQUE:
        return True
    raise InputError(
        f"Is band 4 of {path.name} transparency, or a measurement such as near-infrared? It is "
        f"tagged as alpha, but only {opaque:.0%} of it is opaque. Give the band the description "
        "“alpha” or “nir”, or save the bands that you want as separate files."
    )
