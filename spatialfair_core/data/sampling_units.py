"""Sampling units: the pixels, blocks or fields that a split deals whole."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import MASKED, Observations

# Labels that a model could learn by heart together: one polygon's, or those in one coarser pixel.
FIELDS, IMAGE_PIXELS = "fields", "image pixels"


@dataclass(frozen=True, eq=False)
class SamplingUnits:
    """Square blocks of `block_size` pixels a side, which is 1 for single pixels.

    `whole_fields` names the labels' fields, where each goes with the block that holds its centre
    or, with no blocks, is a unit of its own.
    """

    labels: Layer
    block_size: int = 1
    whole_fields: str | None = None

    @property
    def title(self) -> str:
        return units_title(self.block_size, self.whole_fields)

    @cached_property
    def are_single(self) -> bool:
        """Whether each unit is just one pixel or point."""
        if self.whole_fields or self.block_size > 1:
            return False
        return self.labels.count() == self.labels.pixel_count()

    @property
    def size(self) -> float:
        """About how many pixels a unit has."""
        if not self.whole_fields:
            return self.block_size**2
        return float(self.field_pixels.sum() / len(np.unique(self.of_field[self.field_pixels > 0])))

    def at(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The number of each labelled pixel's unit. `rows` and `cols` broadcast."""
        if self.whole_fields and self.labels.fields is not None:
            return self.of_field[self.labels.fields[rows, cols]]
        return self._block(rows, cols)

    def deal(self, labels: Observations, groups: int, rng: np.random.Generator) -> np.ndarray:
        """Each label's group, from 0. Units stay whole, so with few of them there are fewer."""
        found, unit = np.unique(self.at(labels.rows, labels.cols), return_inverse=True)
        return rng.permutation(len(found))[unit] % groups

    @cached_property
    def of_field(self) -> np.ndarray:
        """Each field's unit."""
        pixels, rows, cols, _ = self._field_sums
        if self.block_size == 1:
            return np.arange(len(pixels))
        return self._block(*(each // pixels.clip(min=1) for each in (rows, cols)))

    @property
    def field_pixels(self) -> np.ndarray:
        return self._field_sums[0]

    @property
    def field_classes(self) -> np.ndarray:
        return (self._field_sums[3] / self.field_pixels.clip(min=1)).round().astype(int)

    @cached_property
    def _field_sums(self) -> np.ndarray:
        """Over each field's labelled pixels: the sums of 1, the row, the column and the class."""
        fields, classes = self.labels.fields, self.labels.raster()
        assert fields is not None
        sums = np.zeros((4, int(fields.max()) + 1))
        for strip in self.labels.frame.strips():
            rows, cols = np.nonzero(classes[strip] != MASKED)
            rows += strip.start
            for total, values in zip(sums, (None, rows, cols, classes[rows, cols]), strict=True):
                total += np.bincount(fields[rows, cols], values, len(total))
        return sums.astype(int)

    def _block(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        across = self.labels.frame.width // self.block_size + 1
        return rows // self.block_size * across + cols // self.block_size


def units_title(block_size: int, whole_fields: str | None) -> str:
    if block_size == 1:
        return whole_fields or "pixels"
    blocks = f"blocks of {block_size} × {block_size} pixels"
    return f"{blocks} with whole {whole_fields}" if whole_fields else blocks
