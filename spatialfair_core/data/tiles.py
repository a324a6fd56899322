"""Small square tiles over a map's labelled ground."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from spatialfair_core.data.class_maps import MASKED, ClassMap

_MOST_EMPTY = 4  # tiles in all, for each one that is wanted


@dataclass(frozen=True)
class Tiles:
    """Numbered row by row from the pixel at (`top`, `left`)."""

    top: int
    left: int
    size: int
    shape: tuple[int, int]

    @classmethod
    def covering(cls, labels: ClassMap, wanted: int) -> Self:
        """About `wanted` tiles that hold labelled pixels."""
        valid = labels.classes != MASKED
        rows, cols = np.flatnonzero(valid.any(axis=1)), np.flatnonzero(valid.any(axis=0))
        height, width = int(rows[-1] - rows[0] + 1), int(cols[-1] - cols[0] + 1)
        area = max(float(np.count_nonzero(valid)), height * width / _MOST_EMPTY)
        size = max(1, round(math.sqrt(area / wanted)))
        return cls(int(rows[0]), int(cols[0]), size, (-(-height // size), -(-width // size)))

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

    def one_pixel_each(self, labels: ClassMap) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of a labelled pixel in each tile that has one."""
        found = np.zeros((2, len(self)), int)
        for down in range(self.shape[0]):
            top = self.top + down * self.size
            valid = labels.classes[top : top + self.size] != MASKED
            cols = np.flatnonzero(valid.any(axis=0))
            rows = top + len(valid) - 1 - valid[::-1, cols].argmax(axis=0)
            order = np.lexsort((cols, rows))  # each tile keeps its last pixel
            found[:, self.zones(rows[order], cols[order])] = rows[order], cols[order]
        return found[0], found[1]
