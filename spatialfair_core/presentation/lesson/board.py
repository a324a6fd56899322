"""A map of sixteen cells, each right or wrong, under two sets of borders (the paper's Fig. 2)."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from spatialfair_core.data.class_writer import write_classes
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import LabelClass, Legend
from spatialfair_core.data.sources import LayerPair
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.metrics.assessment import PartitioningScores, assess
from spatialfair_core.metrics.scores import parse_score
from spatialfair_core.metrics.totals import tally_sources

SIDE, CELL = 4, 8  # cells, and pixels in a cell: enough for one cell to be scored
FRAME = Frame(SIDE * CELL, SIDE * CELL)
DISTRICTS = "ABCD"
RIGHT, WRONG = "✓", "✗"
# Row by row.
BORDERS = {
    "Quarters": "AABB AABB CCDD CCDD",
    "Columns": "ABCD ABCD ABCD ABCD",
    "Rows": "AAAA BBBB CCCC DDDD",
    "Pinwheel": "AAAB DABB DDCB DCCC",
    "Centre and rim": "AAAA ABBA ABBA AAAA",
}

_LEGEND = Legend((LabelClass(1, "Field", "#e69f00"), LabelClass(2, "Forest", "#009e73")))


@dataclass(frozen=True)
class Board:
    """Sixteen cells and two sets of borders.

    `marks` and each of `borders` have one letter a cell, as in BORDERS.
    """

    marks: str = "✓✓✗✗ ✓✓✗✗ ✗✗✓✓ ✗✗✓✓"
    borders: tuple[str, str] = (BORDERS["Quarters"], BORDERS["Columns"])

    def flipped(self, cell: int) -> "Board":
        return replace(self, marks=_cycled(self.marks, cell, RIGHT + WRONG))

    def moved(self, side: int, cell: int) -> "Board":
        """The cell joins the next district."""
        return self.with_borders(side, _cycled(self.borders[side], cell, DISTRICTS))

    def with_borders(self, side: int, borders: str) -> "Board":
        return replace(
            self, borders=(self.borders[0], borders) if side else (borders, self.borders[1])
        )

    def partitioning(self, side: int) -> Regions:
        zones = _pixels(self.borders[side], DISTRICTS)
        return Regions.from_zones(FRAME, f"{('Left', 'Right')[side]} borders", DISTRICTS, zones)

    def maps(self) -> tuple[Layer, Layer]:
        """The truth and the map. Each cell holds both classes equally, so F1 equals accuracy."""
        truth = (np.indices(FRAME.shape).sum(axis=0) % 2).astype(np.uint8)
        mapped = truth ^ _pixels(self.marks, RIGHT + WRONG)
        return Layer(FRAME, _LEGEND, truth), Layer(FRAME, _LEGEND, mapped)

    def scores(self, side: int) -> PartitioningScores:
        (truth, mapped), borders = self.maps(), [self.partitioning(side)]
        score = parse_score("f1", _LEGEND)
        (totals,) = tally_sources(score, borders, [LayerPair(truth, mapped)])
        return assess(score, borders, totals).partitionings[0]

    def write(self, folder: Path) -> tuple[Path, Path]:
        paths = folder / "truth.tif", folder / "map.tif"
        for layer, path in zip(self.maps(), paths, strict=True):
            write_classes(path, layer)
        return paths


def cells(text: str) -> str:
    return text.replace(" ", "")


def _cycled(text: str, cell: int, letters: str) -> str:
    at = cell + cell // SIDE
    return text[:at] + letters[(letters.index(text[at]) + 1) % len(letters)] + text[at + 1 :]


def _pixels(text: str, letters: str) -> np.ndarray:
    by_cell = np.array([letters.index(each) for each in cells(text)], np.uint8).reshape(SIDE, SIDE)
    return by_cell.repeat(CELL, 0).repeat(CELL, 1)
