"""Class names and colours from a table."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import LabelClass, Legend
from spatialfair_core.errors import InputError
from spatialfair_core.io.tables import MISSING, Column, Table, read_table
from spatialfair_core.io.vectors import COORDINATE_NAMES
from spatialfair_core.names import folded

_HEX = re.compile("#?[0-9a-fA-F]{6}")
_VALUE_NAMES = ("value", "code", "class", "gridcode", "grid_code")
_ROW_NUMBERS = ("fid", "oid", "objectid", "index")
_CHANNELS = (("red", "r"), ("green", "g"), ("blue", "b"))
_SHORT_TABLE = 60  # rows; in a longer legend, names do not recur


def apply_legend_file(labels: Layer, path: Path, *, by_name: bool) -> Layer:
    """The table has values, names, and perhaps #rrggbb or red, green and blue.

    Labels that are known `by_name` take their values from it, if it has all of their names.
    """
    legend = labels.legend
    table = read_table(path, header_optional=True)
    columns, channels = table.columns, [*filter(None, map(table.any_of, _CHANNELS))]
    hexes = next((c for c in columns if c.levels and all(map(_HEX.fullmatch, c.levels))), None)
    numeric = [c for c in columns if c.is_numeric and c not in (hexes, *channels)]

    def likelihood(column: Column) -> tuple[int, bool, bool]:
        name, found = column.name.casefold(), np.isin(legend.values, column.numbers).sum()
        return found, name not in _ROW_NUMBERS, name in _VALUE_NAMES

    values = max(numeric, key=likelihood, default=None)
    texts = [c for c in columns if c is not hexes and any(map(str.isalpha, "".join(c.levels)))]
    names = max((c for c in texts if not c.is_numeric), key=lambda c: len(c.levels), default=None)
    if by_name and values and names:
        labels = _with_values(labels, values, names)
        legend = labels.legend
    if values is None or names is None or not likelihood(values)[0]:
        raise InputError(
            f"{path.name} is no legend for these labels. It needs a column with their values, and "
            "one with the names."
        )
    if reason := _why_records(table, values, names):
        raise InputError(
            f"{path.name} is no legend: {reason}. A legend has one row for each class, with its "
            "value and its name."
        )
    colours = [""] * len(table)
    if hexes:
        colours = [text and f"#{text[-6:].lower()}" for text in hexes.texts.tolist()]
    elif len(channels) == len(_CHANNELS):
        rgb = np.nan_to_num(np.transpose([each.values for each in channels]))
        colours = ["#" + row.tobytes().hex() for row in rgb.clip(0, 255).astype(np.uint8)]
    name_of = dict(zip(values.values.tolist(), names.texts.tolist(), strict=True))
    colour_of = dict(zip(values.values.tolist(), colours, strict=True))
    classes = (
        LabelClass(c.value, name_of.get(c.value) or c.name, colour_of.get(c.value) or c.colour)
        for c in legend.classes
    )
    return replace(labels, legend=Legend(tuple(classes)))


def _with_values(labels: Layer, values: Column, names: Column) -> Layer:
    pairs = zip(names.texts.tolist(), values.values.tolist(), strict=True)
    value_of = {folded(name): int(value) for name, value in pairs if value.is_integer()}
    found = [value_of.get(folded(each.name)) for each in labels.legend.classes]
    if len({*found} - {None}) < len(found):
        return labels
    classes = {
        old.value: replace(old, value=value_of[folded(old.name)]) for old in labels.legend.classes
    }
    ordered = sorted(classes.values(), key=lambda each: each.value)
    return labels.matched(
        {old: ordered.index(new) for old, new in classes.items()}, Legend((*ordered,))
    )


def _why_records(table: Table, values: Column, names: Column) -> str | None:
    """What shows that the rows are points, people or the like, and not classes."""
    if all(map(table.any_of, COORDINATE_NAMES)):
        return "its rows are points, with coordinates"
    filled = np.isfinite(values.values) & (names.codes != MISSING)
    pairs = np.unique(np.column_stack([values.values, names.codes])[filled], axis=0)
    if len(repeated := pairs[1:, 0][np.diff(pairs[:, 0]) == 0]):
        return f"rows with {repeated[0]:g} in {values.name} have different names in {names.name}"
    # The commonest name may stand for all the values that are not in use.
    uses = np.sort(np.unique(pairs[:, 1], return_counts=True)[1])[:-1]
    if len(pairs) > _SHORT_TABLE and uses.sum() > 3 * len(uses):
        return f"the names in {names.name} recur on {len(pairs):,} rows"
    return None
