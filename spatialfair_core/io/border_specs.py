"""Partitionings from the ways that people name them, and from stored records."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import shapely

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.grids import Grid, grid_family
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.io.border_files import read_borders
from spatialfair_core.names import distinct_names

Spec = str | PathLike[str] | Partitioning
DEFAULT_SPEC = "upto:5x5"

_FRACTION = r"(\d*\.?\d+)"
_GRID_SPEC = re.compile(rf"(upto:)?(\d+)[x×](\d+)(?:\+{_FRACTION}(?:,{_FRACTION})?)?")


def resolve_specs(specs: Spec | Iterable[Spec], frame: Frame) -> list[Partitioning]:
    """Each of `4x4`, `upto:5x5`, `4x4+0.5`, a file of borders, `file#COLUMN` to merge its
    polygons by a column, or a partitioning itself.

    Repeats are dropped, and different partitionings with one name are numbered.
    """
    listed = specs if isinstance(specs, Iterable) and not isinstance(specs, str) else [specs]
    found: list[Partitioning] = []
    for partitioning in (each for spec in listed for each in _resolve(spec, frame)):
        if partitioning not in found:
            found.append(partitioning)
    grids_first = sorted(range(len(found)), key=lambda at: isinstance(found[at], Regions))
    names = distinct_names(found[at].name for at in grids_first)
    for at, name in zip(grids_first, names, strict=True):
        if name != found[at].name:
            found[at] = found[at].named(name)
    return found


def resolve_one(spec: Spec, frame: Frame) -> Partitioning:
    found = resolve_specs(spec, frame)
    if len(found) != 1:
        raise InputError(f"{spec} must be a single partitioning, such as 4x4, and not a family.")
    return found[0]


def file_and_column(spec: str | PathLike[str]) -> tuple[Path, str | None]:
    """`FILE#COLUMN` in its parts, unless a file has that whole name."""
    path = Path(spec).expanduser()
    file, mark, column = path.name.rpartition("#")
    return (path.parent / file, column) if mark and not path.exists() else (path, None)


def from_record(record: dict[str, Any], frame: Frame) -> Partitioning:
    if record["kind"] == "grid":
        size = record["rows"], record["cols"], tuple(record["offset"])
        return Grid(frame, *size, title=record.get("name", ""))
    partitions = record["partitions"]
    return Regions(
        frame,
        record["name"],
        tuple(partition["name"] for partition in partitions),
        tuple(shapely.geometry.shape(partition["geometry"]) for partition in partitions),
        record["searched"],
    )


def _resolve(spec: Spec, frame: Frame) -> list[Partitioning]:
    if not isinstance(spec, str | PathLike):
        if spec.frame != frame:
            raise InputError(f"{spec.name} was made for another grid. Make it for this scene.")
        return [spec]
    if match := _GRID_SPEC.fullmatch(str(spec).lower().replace(" ", "")):
        family, rows, cols, down, right = match.groups()
        size = frame, int(rows), int(cols), (float(down or 0), float(right or down or 0))
        return [*grid_family(*size)] if family else [Grid(*size)]
    path, column = file_and_column(spec)
    if not path.exists():
        raise InputError(
            f"'{spec}' is neither a grid nor a file. Use a grid such as 4x4, a family such as "
            "upto:5x5, or the path of a file of borders."
        )
    return [read_borders(path, frame, column=column)]
