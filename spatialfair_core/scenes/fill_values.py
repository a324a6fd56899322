"""Values such as 255, which mean "no data" in many rasters of classes and a class in some."""

import re
from collections.abc import Collection
from enum import Enum, auto
from pathlib import Path

import numpy as np

from spatialfair_core.errors import InputError
from spatialfair_core.scenes.class_maps import ClassMap
from spatialfair_core.scenes.legend import Legend

# No data, unless the user says otherwise.
USUAL_NODATA = (-1, -9999, -32768)
# The ends of each data type, and rows of nines: no data, unless the files say otherwise.
LIKELY_FILLS = (
    *(127, 255, 9999, 32767, 65535, 2**31 - 1, 2**32 - 1),
    *(-99, -127, -128, -999, -32767, -99999, 1 - 2**31, -(2**31)),
)

_NO_DATA_NAME = re.compile(
    r"void|n/?a|fill( value)?|missing( data)?|ignored?( index| label)?|no[ _-]?(data|label)"
    r"|un(labell?ed|classified|defined)"
)
_RIM_SHARE, _INSIDE_SHARE = 0.95, 0.002
_JOINED_SHARE = 0.99


class Meaning(Enum):
    """What a likely fill is, judged by one raster alone. The last two may be overruled."""

    CLASS = auto()
    FILL = auto()
    LIKELY_FILL = auto()
    UNCLEAR = auto()


class UnclearValueError(InputError):
    """Only the user knows whether `value` is a class. `finding` says why that is in doubt."""

    def __init__(self, value: int, finding: str) -> None:
        as_class = f"--is-class {value}" if value else "--zero-is-class"
        super().__init__(
            f"{finding} Is it empty ground (--ignore {value}), or a class ({as_class})?"
        )
        self.value, self.finding = value, finding


def likely_fills(legend: Legend, classes: Collection[int]) -> dict[int, Meaning]:
    """Those among a raster's values. `classes` are values that the user calls classes."""
    values = [entry.value for entry in legend.classes]
    names = {entry.value: entry.name.casefold() for entry in legend.classes if entry.is_named}
    found = {}
    for value in sorted({*values} & {*LIKELY_FILLS}):
        if value in classes:
            found[value] = Meaning.CLASS
        elif value in names:
            found[value] = Meaning.FILL if _NO_DATA_NAME.fullmatch(names[value]) else Meaning.CLASS
        elif (meaning := meaning_among(value, values)) is Meaning.UNCLEAR and (
            len(names) == len(values) - 1 > 0  # the legend names all but this one
        ):
            found[value] = Meaning.LIKELY_FILL
        else:
            found[value] = meaning
    return found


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


def without_likely_fills(
    labels: ClassMap, path: Path, classes: Collection[int]
) -> tuple[ClassMap, list[str]]:
    """For labels that have no map to be compared with. Also returns notes."""
    meanings = likely_fills(labels.legend, classes)
    for value, meaning in meanings.items():
        if meaning is Meaning.UNCLEAR:
            raise unclear_fill(value, path)
    fills = [value for value, meaning in meanings.items() if meaning is not Meaning.CLASS]
    return labels.without(fills), fill_notes(fills, path)


def without_usual_nodata(
    class_map: ClassMap, path: Path, classes: Collection[int]
) -> tuple[ClassMap, list[str]]:
    """Mask the values that stand for no data even where a file does not say so, with notes."""
    values = [entry.value for entry in class_map.legend.classes]
    found = [value for value in values if value in USUAL_NODATA and value not in classes]
    return class_map.without(found), fill_notes(found, path)


def fill_notes(values: Collection[int], path: Path) -> list[str]:
    return [f"In {path.name}, {value} was taken to mean no data." for value in values]


def unclear_fill(value: int, path: Path) -> UnclearValueError:
    return UnclearValueError(
        value, f"{path.name} holds {value}, which often means “no data”, but may not here."
    )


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
