"""Labelled places: the things that are counted."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Observations:
    """Each place's row, column, class and, in a stratified sample, weight.

    Points are flat arrays, in which a pixel may occur several times. A strip of a raster keeps
    its shape, and its `rows` and `cols` broadcast.
    """

    rows: np.ndarray
    cols: np.ndarray
    classes: np.ndarray
    weights: np.ndarray | None = None

    def pick(self, strip: np.ndarray, top: int) -> np.ndarray:
        """The values at these places, from the strip of a raster that starts at row `top`."""
        return strip if self.classes.ndim == 2 else strip[..., self.rows - top, self.cols]

    def take(self, chosen: np.ndarray) -> "Observations":
        """Those at the flat positions `chosen`, as points."""
        if self.classes.ndim == 2:
            down, across = np.divmod(chosen, self.classes.shape[1])
        else:
            down = across = chosen
        weights = None if self.weights is None else self.weights.take(chosen)
        return Observations(
            self.rows.take(down), self.cols.take(across), self.classes.take(chosen), weights
        )
