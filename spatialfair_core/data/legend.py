"""Classes: their values in the label raster, names and colours."""

import colorsys
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from rasterio.enums import ColorInterp

from spatialfair_core.errors import InputError
from spatialfair_core.io.attribute_tables import read_attributes
from spatialfair_core.names import folded, tidy

NAME_TAG = "CLASS_{}"

# Okabe and Ito's colour-blind-safe set.
_FIRST_COLOURS = ["#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7"]


@dataclass(frozen=True)
class LabelClass:
    value: int
    name: str
    colour: str

    def __post_init__(self) -> None:
        if not re.fullmatch("#[0-9a-f]{6}", self.colour):  # it goes into styles as it is
            raise ValueError(f"{self.colour!r} is not a colour")

    @property
    def is_named(self) -> bool:
        return self.name not in (f"Class {self.value}", str(self.value))

    @property
    def rgb(self) -> tuple[int, ...]:
        return tuple(bytes.fromhex(self.colour[1:]))


@dataclass(frozen=True)
class Legend:
    """Classes in order of value. Arrays in the library hold positions in this list."""

    classes: tuple[LabelClass, ...]

    @classmethod
    def read(cls, dataset: Any, values: Iterable[int]) -> Self:
        """With the names and the palette that the raster has, if any."""
        values = list(values)
        names, colours = read_attributes(dataset, values)
        tags = {NAME_TAG.format(v): name for v, name in names.items() if name} | dataset.tags(1)
        palette = dataset.colormap(1) if dataset.colorinterp[0] == ColorInterp.palette else {}
        # A GeoTIFF's palette is black wherever it was not set.
        if len({palette.get(value) for value in values}) == 1:
            palette = {}
        palette = colours | palette
        return cls(
            tuple(
                LabelClass(
                    value,
                    tidy(tags.get(NAME_TAG.format(value), f"Class {value}")),
                    _hex(palette[value]) if value in palette else default_colour(position),
                )
                for position, value in enumerate(values)
            )
        )

    @property
    def values(self) -> list[int]:
        return [entry.value for entry in self.classes]

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, position: int) -> LabelClass:
        return self.classes[position]

    def find(self, text: str) -> int:
        """The position of the class with this value or, failing that, this name in any case."""
        wanted = folded(text)
        for keys in (
            [str(entry.value) for entry in self.classes],
            [folded(entry.name) for entry in self.classes],
        ):
            if wanted in keys:
                return keys.index(wanted)
        known = ", ".join(f"{entry.name} ({entry.value})" for entry in self.classes)
        raise InputError(f"The labels have no class '{text}'. Use a name or value from: {known}.")


def default_colour(position: int) -> str:
    if position < len(_FIRST_COLOURS):
        return _FIRST_COLOURS[position]
    golden_hue = position * 0.618 % 1
    rgb = colorsys.hls_to_rgb(golden_hue, (0.35, 0.55, 0.75)[position % 3], 0.6)
    return _hex([round(255 * channel) for channel in rgb])


def _hex(channels: Iterable[int]) -> str:
    return "#" + bytes(channels)[:3].hex()
