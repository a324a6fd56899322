"""Which pixels and bands of a scene are shown."""

import math

import numpy as np

from spatialfair_core.geometry.frame import Frame

PREVIEW_SIZE = 1400


def preview_step(frame: Frame) -> int:
    """Previews hold every n-th row and column."""
    return math.ceil(max(frame.shape) / PREVIEW_SIZE)


def thinned(strip: np.ndarray, rows: slice, step: int) -> np.ndarray:
    """A strip's part of a raster's every `step`-th row and column."""
    return strip[..., -rows.start % step :: step, ::step]


def display_bands(band_names: tuple[str, ...]) -> list[int]:
    names = [name.casefold() for name in band_names]
    if {"red", "green", "blue"} <= set(names):
        return [names.index(colour) for colour in ("red", "green", "blue")]
    if len(names) > 13 or "ndvi" in names[0]:  # neighbours would look alike, and so grey
        return [len(names) // 4, len(names) // 2, 3 * len(names) // 4]
    if len(names) > 3:
        return [2, 1, 0]  # multispectral sensors order their bands from blue upward
    return [0, 1, 2] if len(names) == 3 else [0, 0, 0]
