"""Sources: all that an audit knows of its data."""

import functools
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import Observations
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning, Zones
from spatialfair_core.workers import parallel_map


class Source(Protocol):
    """Observations on a frame, which are read a batch at a time and on several threads."""

    @property
    def frame(self) -> Frame: ...

    def strips(self) -> Iterable[slice]:
        """Ranges of the frame's rows, one for each batch."""
        ...

    def read(self, strip: slice) -> Observations:
        """Those in any range of rows, in raster order."""
        ...


@dataclass(frozen=True, eq=False)
class LayerPair:
    """A source in memory. The `prediction` is a raster, or has the points of the `reference`."""

    reference: Layer
    prediction: Layer

    @property
    def frame(self) -> Frame:
        return self.reference.frame

    def strips(self) -> Iterable[slice]:
        return self.reference.strips()

    def read(self, strip: slice) -> Observations:
        batch, predicted = self.reference.read(strip), self.prediction.read(strip).actual
        return batch.predicting(
            predicted if self.prediction.points else batch.pick(predicted, strip.start)
        )


def sum_over(
    source: Source, work: Callable[[slice], np.ndarray], executor: Executor | None = None
) -> np.ndarray:
    """The sum of what `work` gives for each of a source's strips."""
    return functools.reduce(np.add, parallel_map(work, source.strips(), executor))


def count_by_zone(source: Source, zones: Zones, n_zones: int) -> np.ndarray:
    """The number of observations in each zone."""

    def count(strip: slice) -> np.ndarray:
        batch = source.read(strip)
        found = zones(batch.rows, batch.cols)[batch.known]
        return np.bincount(found - OUTSIDE, minlength=n_zones + 1)[1:]

    return sum_over(source, count)


def count_by_partition(source: Source, partitioning: Partitioning) -> np.ndarray:
    return count_by_zone(source, partitioning.zones, len(partitioning.partition_names))
