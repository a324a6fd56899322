"""Regular (m, n) grids."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import shapely

from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import MAX_PARTITIONS

MAX_FAMILY_SIDE = 12


@dataclass(frozen=True)
class Grid:
    """A partitioning into equal rectangles.

    On an H×W frame, pixel (r, c) lies in cell (r·rows // H, c·cols // W), named from r1c1. `offset`
    moves the borders down and right by that fraction of a cell. The strip that this uncovers
    becomes one more row or column of cells. Without a `title`, its name is its `spec`.
    """

    frame: Frame
    rows: int
    cols: int
    offset: tuple[float, float] = (0.0, 0.0)
    title: str = ""
    searched: ClassVar[None] = None

    def __post_init__(self) -> None:
        if not (1 <= self.rows <= self.frame.height and 1 <= self.cols <= self.frame.width):
            raise InputError(
                f"A {self.rows}x{self.cols} grid does not fit on {self.frame.height} × "
                f"{self.frame.width} pixels. Choose a coarser grid, such as 2x2."
            )
        if not 2 <= self.rows * self.cols <= MAX_PARTITIONS:
            raise InputError(
                f"The grid {self.rows}x{self.cols} cannot be used: a partitioning has from 2 to "
                f"{MAX_PARTITIONS:,} partitions. Try 4x4."
            )
        if not all(0 <= fraction < 1 for fraction in self.offset):
            raise InputError("A grid's offset is a fraction of a cell, from 0 to just under 1.")

    @property
    def name(self) -> str:
        return self.title or self.spec

    @property
    def spec(self) -> str:
        """Such as 4x4, or 4x4+0.5 with an offset."""
        down, right = self.offset
        shift = f"+{down:g}" if down == right else f"+{down:g},{right:g}"
        return f"{self.rows}x{self.cols}{shift if any(self.offset) else ''}"

    @cached_property
    def row_edges(self) -> np.ndarray:
        """The first pixel row of each row of cells, then the frame's height."""
        return _edges(self.frame.height, self.rows, self.offset[0])

    @cached_property
    def col_edges(self) -> np.ndarray:
        return _edges(self.frame.width, self.cols, self.offset[1])

    @cached_property
    def partition_names(self) -> tuple[str, ...]:
        return tuple(
            f"r{row}c{col}"
            for row in range(1, len(self.row_edges))
            for col in range(1, len(self.col_edges))
        )

    def zones(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        return cell_numbers(self.row_edges, self.col_edges, rows, cols)

    def shapes(self) -> np.ndarray:
        ys, xs = self.row_edges[:, None], self.col_edges
        return shapely.box(xs[:-1], ys[:-1], xs[1:], ys[1:]).ravel()

    def named(self, name: str) -> Self:
        return replace(self, title="" if name == self.spec else name)

    def record(self) -> dict[str, Any]:
        size = {"kind": "grid", "rows": self.rows, "cols": self.cols, "offset": list(self.offset)}
        return size | {"name": self.title}


def grid_family(
    frame: Frame, rows: int, cols: int, offset: tuple[float, float] = (0.0, 0.0)
) -> list[Grid]:
    """Every grid up to (rows, cols), except the single cell."""
    if not (min(rows, cols) >= 1 and 2 <= max(rows, cols) <= MAX_FAMILY_SIDE):
        raise InputError(
            f"There is no family of grids up to {rows}x{cols}: the largest grid can be from 1x2 "
            f"to {MAX_FAMILY_SIDE}x{MAX_FAMILY_SIDE}."
        )
    sizes = [(m, n) for m in range(1, rows + 1) for n in range(1, cols + 1)]
    return [Grid(frame, m, n, offset) for m, n in sizes[1:]]


def cell_numbers(
    row_edges: np.ndarray, col_edges: np.ndarray, rows: np.ndarray, cols: np.ndarray
) -> np.ndarray:
    """Row-major cell numbers of pixels, in the grid with these edges."""
    down, across = (
        np.repeat(np.arange(len(edges) - 1, dtype=np.int32), np.diff(edges))
        for edges in (row_edges, col_edges)
    )
    return (down * (len(col_edges) - 1))[rows] + across[cols]


def _edges(pixels: int, cells: int, offset: float) -> np.ndarray:
    shift = round(offset * pixels) if cells > 1 else 0
    borders = -(-(np.arange(cells) * pixels + shift) // cells)
    return np.unique([0, *borders.clip(max=pixels), pixels])
