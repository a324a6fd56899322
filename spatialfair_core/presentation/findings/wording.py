"""Scores and places as the findings write them."""

import numpy as np
import shapely

from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.grids import Grid
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.units import POINTS, Unit

_ON_EARTH = (("south", "", "north"), ("west", "", "east"), "-")
_ON_A_PICTURE = (("bottom", "", "top"), ("left", "", "right"), " ")


def place(partition: str, borders: Partitioning, alone: bool = False) -> str:
    """A partition as people name it: "Maine", or "the north-east (r1c5)" for a grid's cell.

    `alone` is for a sentence that is about one partitioning, which then goes unnamed.
    """
    if isinstance(borders, Grid):
        cell = partition if alone else f"{partition} of {borders.name}"
        return f"{bearing(partition, borders)} ({cell})"
    return partition if alone or partition == borders.name else f"{partition} in “{borders.name}”"


def bearing(partition: str, borders: Partitioning) -> str:
    """The ninth of the map that holds a partition's centre, such as "the north-east"."""
    canvas = Canvas(borders.frame)
    centre = borders.shapes()[borders.partition_names.index(partition)].centroid
    (point,) = shapely.get_coordinates(canvas.to_map(np.array([centre])))
    low, high = canvas.bounds
    across, up = (3 * (point - low) / (high - low)).clip(0, 2).astype(int)
    rows, columns, joint = _ON_EARTH if borders.frame.on_earth else _ON_A_PICTURE
    return f"the {joint.join(filter(None, (rows[up], columns[across]))) or 'centre'}"


def moved(
    before: float | None, after: float | None, unit: Unit = POINTS, *, as_amount: bool = False
) -> str:
    end = unit.amount(after) if as_amount else unit.format(after)
    if before is None or after is None or unit.format(before) == unit.format(after):
        return f"stayed at {end}"
    return f"{'rose' if after > before else 'fell'} from {unit.format(before)} to {end}"


def tested_on(*, cross_validated: bool) -> str:
    """What a run's final scores are measured on."""
    return "cross-validated labels" if cross_validated else "test pixels"


def watched_on(*, cross_validated: bool) -> str:
    """What its checkpoints are measured on."""
    return "cross-validated labels" if cross_validated else "validation pixels"


def notable_change(overall: float | None, unit: Unit) -> tuple[float, str]:
    """The least that counts as a partition's gain or loss, and that in words."""
    least = unit.step(overall or 0) / 5
    return least, "a point" if unit is POINTS else unit.amount(least)
