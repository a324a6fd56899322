"""Which classes of a raster are fill values, such as 255, and not classes at all."""

import re
from collections.abc import Collection
from pathlib import Path

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import Legend
from spatialfair_core.errors import InputError
from spatialfair_core.io.fill_values import LIKELY_FILLS, USUAL_NODATA, Meaning, meaning_among

_ASSUMED = "was taken to mean no data."
_NO_DATA_NAME = re.compile(
    r"void|n/?a|fill( value)?|missing( data)?|ignored?( index| label)?|no[ _-]?(data|label)"
    r"|un(labell?ed|classified|defined)"
)


class UnclearValueError(InputError):
    """A question about one value.

    Only the user knows whether `value` is a class. `finding` says why that is in doubt.
    """

    def __init__(self, value: int, finding: str) -> None:
        as_class = f"--is-class {value}" if value else "--zero-is-class"
        super().__init__(
            f"{finding} Is it empty ground (--ignore {value}), or a class ({as_class})?",
            f"{finding} Load the files anew on the Data page, to say what it is.",
        )
        self.value, self.finding = value, finding


def likely_fills(legend: Legend, classes: Collection[int]) -> dict[int, Meaning]:
    """Those among a raster's values. `classes` are values that the user calls classes."""
    values = legend.values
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


def without_usual_nodata(
    layer: Layer, path: Path, classes: Collection[int]
) -> tuple[Layer, list[str]]:
    """Mask the values that stand for no data even where a file does not say so, with notes."""
    values = layer.legend.values
    found = [value for value in values if value in USUAL_NODATA and value not in classes]
    return layer.without(found), fill_notes(found, path)


def fill_notes(values: Collection[int], path: Path) -> list[str]:
    return [f"In {path.name}, {value} {_ASSUMED}" for value in values]


def assumed_fills(notes: Collection[str]) -> list[int]:
    """The values that a scene's `fill_notes` are about."""
    found = (re.search(rf", (-?\d+) {_ASSUMED}$", note) for note in notes)
    return sorted({int(each[1]) for each in found if each})


def unclear_fill(value: int, path: Path) -> UnclearValueError:
    return UnclearValueError(
        value, f"{path.name} holds {value}, which often means “no data”, but may not here."
    )
