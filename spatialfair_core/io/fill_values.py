"""Values such as 255, which mean "no data" in many rasters of classes and a class in some."""

from enum import Enum, auto

import numpy as np

# No data, unless the user says otherwise.
USUAL_NODATA = (-1, -9999, -32768)
# The ends of each data type, and rows of nines: no data, unless the files say otherwise.
LIKELY_FILLS = (
    *(127, 255, 999, 9999, 32767, 65535, 2**31 - 1, 2**31, 2**32 - 1),
    *(-99, -100, -127, -128, -999, -32767, -99999, -999999, 1 - 2**31, -(2**31)),
)

_RIM_SHARE, _INSIDE_SHARE = 0.95, 0.002
_JOINED_SHARE = 0.99


class Meaning(Enum):
    """What a likely fill is, judged by one raster alone. The last two may be overruled."""

    CLASS = auto()
    FILL = auto()
    LIKELY_FILL = auto()
    UNCLEAR = auto()


def meaning_among(value: int, values: list[int]) -> Meaning:
    """What a likely fill is, by how far it lies from the rest of a raster's sorted `values`."""
    others = [each for each in values if each not in LIKELY_FILLS]
    yes_or_no = others == [0] and (len(values) == 2 or value == 255)
    evenly_spaced = len(values) > 2 and np.ptp(np.diff(values)) <= 1
    if yes_or_no or evenly_spaced or (others and others[0] < value < others[-1]):
        return Meaning.CLASS
    if len(others) < 2:
        return Meaning.UNCLEAR
    if min(abs(value - each) for each in others) > 2 * np.diff(others).max():
        return Meaning.LIKELY_FILL
    # Many legends reach 127, and few files are signed bytes.
    return Meaning.CLASS if value == 127 else Meaning.UNCLEAR


def only_frames(mask: np.ndarray) -> bool:
    """Whether a mask runs all round a raster's edge, with next to nothing of it inside."""
    if _rim(mask).mean() < _RIM_SHARE or mask.all():
        return False
    inside = np.ones(mask.shape, bool)
    for axis in (0, 1):
        inside &= np.logical_or.accumulate(~mask, axis)
        inside &= np.flip(np.logical_or.accumulate(np.flip(~mask, axis), axis), axis)
    return bool(np.count_nonzero(mask & inside) <= _INSIDE_SHARE * np.count_nonzero(inside))


def is_margin(mask: np.ndarray, empty: np.ndarray) -> bool:
    """Whether nearly all of a mask is joined to the raster's edge, perhaps across `empty`."""
    from scipy import ndimage  # slow to import

    patches, _ = ndimage.label(mask | empty)
    joined = np.isin(patches[mask], _rim(patches))
    return bool(len(joined)) and bool(joined.mean() >= _JOINED_SHARE)


def _rim(raster: np.ndarray) -> np.ndarray:
    return np.concatenate([raster[0], raster[-1], raster[:, 0], raster[:, -1]])
