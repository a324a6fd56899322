"""Observations: what is true at some places, beside what a model says there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from spatialfair_core.arrays import runs_of

MASKED = 255  # the class of a pixel that is not known


@dataclass(frozen=True, eq=False)
class Observations:
    """A batch of places, each with its row and column on a frame.

    Values are uint8 positions in a legend, or float measurements. Where `actual` is MASKED or NaN,
    a place does not count. A stratified sample has `weights`, and `fields` numbers the places that
    were labelled together. Arrays are flat, and a pixel may occur several times; but a strip of a
    raster keeps its shape, and its `rows` and `cols` broadcast.
    """

    rows: np.ndarray
    cols: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray | None = None
    fields: np.ndarray | None = None

    def __len__(self) -> int:
        return self.actual.size

    @property
    def known(self) -> np.ndarray:
        return is_known(self.actual)

    @property
    def is_strip(self) -> bool:
        return self.actual.ndim == 2

    def predicting(self, predicted: np.ndarray) -> Self:
        """The same places, under another model."""
        return replace(self, predicted=predicted)

    def pick(self, strip: np.ndarray, top: int = 0) -> np.ndarray:
        """The values at these places, from the strip of a raster that starts at row `top`."""
        return strip if self.is_strip else strip[..., self.rows - top, self.cols]

    def take(self, chosen: np.ndarray) -> "Observations":
        """Those at the flat positions `chosen`, as a flat batch."""
        down, across = np.divmod(chosen, self.actual.shape[1]) if self.is_strip else [chosen] * 2
        return Observations(
            self.rows.take(down),
            self.cols.take(across),
            self.actual.take(chosen),
            self.predicted.take(chosen),
            None if self.weights is None else self.weights.take(chosen),
            None if self.fields is None else self.fields.take(chosen),
        )

    def where(self, kept: np.ndarray | bool = True) -> "Observations":
        """Those that are known and `kept`, as a flat batch."""
        return self.take(np.flatnonzero(self.known & kept))

    def distinct_pixels(self) -> list[np.ndarray]:
        """The rows and the columns of known places, each pixel once. It needs raster order."""
        known = self.where()
        return runs_of(known.rows, known.cols)[0]

    @staticmethod
    def joined(batches: Sequence["Observations"]) -> "Observations":
        """Flat batches, one after another."""
        columns = zip(*(vars(each).values() for each in batches), strict=True)
        arrays: list[Any] = [None if c[0] is None else np.concatenate(c) for c in columns]
        return Observations(*arrays)


def is_known(values: np.ndarray) -> np.ndarray:
    return values != MASKED if values.dtype == np.uint8 else ~np.isnan(values)


def blank_for(values: np.ndarray) -> float:
    """What stands for "not known" among these values."""
    return MASKED if values.dtype == np.uint8 else np.nan
