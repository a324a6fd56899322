"""Small square tiles over the ground that a source observes."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from spatialfair_core.data.observations import Observations
from spatialfair_core.data.sources import Source

_MOST_EMPTY = 4  # tiles in all, for each one that is wanted


@dataclass(frozen=True)
class Tiles:
    """A block of equal square tiles. Numbered row by row from the pixel at (`top`, `left`)."""

    top: int
    left: int
    size: int
    shape: tuple[int, int]

    @classmethod
    def covering(cls, source: Source, wanted: int) -> Self:
        """About `wanted` tiles that hold observations."""
        by_row, by_col = (np.zeros(side, int) for side in source.frame.shape)
        for strip in source.strips():
            if (batch := source.read(strip)).is_strip:
                by_row[strip] = np.count_nonzero(known := batch.known, axis=1)
                by_col += known.any(axis=0)
            else:
                rows, cols = batch.distinct_pixels()
                by_row += np.bincount(rows, minlength=len(by_row))
                by_col[cols] = 1
        top, bottom = np.flatnonzero(by_row)[[0, -1]].tolist()
        left, right = np.flatnonzero(by_col)[[0, -1]].tolist()
        height, width = bottom - top + 1, right - left + 1
        area = max(float(by_row.sum()), height * width / _MOST_EMPTY)
        size = max(1, round(math.sqrt(area / wanted)))
        return cls(top, left, size, (-(-height // size), -(-width // size)))

    def __len__(self) -> int:
        return self.shape[0] * self.shape[1]

    def zones(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """Each pixel's tile; beyond the tiles, where nothing is labelled, the nearest."""
        down = ((rows - self.top) // self.size).clip(0, self.shape[0] - 1)
        across = ((cols - self.left) // self.size).clip(0, self.shape[1] - 1)
        return down * self.shape[1] + across

    def shapes(self) -> np.ndarray:
        ys = self.top + self.size * np.arange(self.shape[0])[:, None]
        xs = self.left + self.size * np.arange(self.shape[1])
        return shapely.box(xs, ys, xs + self.size, ys + self.size).ravel()

    def last_in_each(self, source: Source) -> Observations:
        """The last observation of each tile that has one, in the tiles' order."""
        found = []
        for top in range(self.top, self.top + self.shape[0] * self.size, self.size):
            batch = source.read(slice(top, min(top + self.size, source.frame.height)))
            known = batch.known
            if batch.is_strip:  # only the last of a column can be the last of a tile
                cols = np.flatnonzero(known.any(axis=0))
                rows = len(known) - 1 - known[::-1, cols].argmax(axis=0)
                chosen = np.sort(rows * known.shape[1] + cols)
            else:
                chosen = np.flatnonzero(known)
            batch = batch.take(chosen[::-1])
            firsts = np.unique(self.zones(batch.rows, batch.cols), return_index=True)[1]
            found.append(batch.take(firsts))
        return Observations.joined(found)
