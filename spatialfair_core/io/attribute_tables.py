"""Class names and colours from an ENVI header or GDAL's .aux.xml, which rasterio does not read."""

import math
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

_REAL, _STRING = "1", "2"  # types of field


class Usage(IntEnum):
    """What a column of a raster attribute table is for, as GDAL numbers it."""

    NAME = 2
    MIN = 3
    MAX = 4
    VALUE = 5
    RED = 6
    GREEN = 7
    BLUE = 8


@dataclass(frozen=True)
class _Column:
    name: str
    kind: str
    usage: str
    cells: list[str]

    def numbers(self) -> list[float]:
        return [*map(_number, self.cells)]


def read_attributes(
    dataset: Any, values: list[int]
) -> tuple[dict[int, str], dict[int, tuple[int, ...]]]:
    """The names and the colours that a raster's sidecars give to its class `values`."""
    if listed := dataset.tags(ns="ENVI").get("class_names"):
        return dict(enumerate(name.strip() for name in listed.strip("{ }").split(","))), {}
    try:
        band = ElementTree.parse(Path(f"{dataset.name}.aux.xml")).find("PAMRasterBand")
    except (OSError, ElementTree.ParseError):
        return {}, {}
    if band is None:
        return {}, {}
    names = {value: (each.text or "").strip() for value, each in enumerate(band.iter("Category"))}
    table = band.find("GDALRasterAttributeTable")
    if table is None or not (columns := _columns(table)):
        return names, {}
    rows = _rows(table, columns, values)
    texts = [column for column in columns if column.kind == _STRING]
    naming = (column for column in texts if "name" in column.name)
    if named := _used_as(columns, Usage.NAME) or next(naming, texts[0] if texts else None):
        names |= {value: named.cells[row] for value, row in rows.items()}
    colours = _colours(columns)
    return names, {value: colours[row] for value, row in rows.items() if colours}


def _columns(table: ElementTree.Element) -> list[_Column]:
    rows = [dict(enumerate((cell.text or "").strip() for cell in row)) for row in table.iter("Row")]
    return [
        _Column(
            field.findtext("Name", "").strip().casefold(),
            field.findtext("Type", "").strip(),
            field.findtext("Usage", "").strip(),
            [row.get(at, "") for row in rows],
        )
        for at, field in enumerate(table.iter("FieldDefn"))
    ]


def _used_as(columns: list[_Column], usage: Usage) -> _Column | None:
    """Some programs state no usage, and only name the column for it."""
    stated = (column for column in columns if column.usage == str(usage.value))
    named = (column for column in columns if column.name == usage.name.casefold())
    return next(stated, None) or next(named, None)


def _rows(table: ElementTree.Element, columns: list[_Column], values: list[int]) -> dict[int, int]:
    """Each value's row: by a column of values, by ranges, or else by the rows' order."""
    exact, low, high = (_used_as(columns, each) for each in (Usage.VALUE, Usage.MIN, Usage.MAX))
    if exact:
        ranges = [(number, number) for number in exact.numbers()]
    elif low and high and low.usage == str(Usage.MIN.value):
        ranges = list(zip(low.numbers(), high.numbers(), strict=True))
    else:
        start, size = _number(table.get("Row0Min", "0")), _number(table.get("BinSize", "1"))
        ranges = [
            (start + at * size, start + (at + 1) * size) for at in range(len(columns[0].cells))
        ]
    # Where one range ends and the next begins, the value is the later one's.
    return {
        value: row
        for row, (first, last) in enumerate(ranges)
        for value in values
        if first <= value <= last and (exact or low or value < last)
    }


def _colours(columns: list[_Column]) -> list[tuple[int, ...]]:
    channels = []
    for usage in (Usage.RED, Usage.GREEN, Usage.BLUE):
        column = _used_as(columns, usage)
        if not (column and column.cells and all(0 <= n <= 255 for n in column.numbers())):
            return []
        scale = 255 if column.kind == _REAL and max(column.numbers()) <= 1 else 1
        channels.append([round(number * scale) for number in column.numbers()])
    return list(zip(*channels, strict=True))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
