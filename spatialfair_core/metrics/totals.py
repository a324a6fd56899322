"""Totals of a source or a batch, for any zones or partitionings."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np

from spatialfair_core.data.observations import Observations
from spatialfair_core.data.sources import Source, sum_over
from spatialfair_core.geometry.atoms import Atoms, overlay
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning, Zones
from spatialfair_core.metrics.metric import Metric


def tally_zones(metric: Metric, source: Source, zones: Zones, n_zones: int) -> np.ndarray:
    """The totals of each zone. What lies OUTSIDE them is left out."""

    def tally(strip: slice) -> np.ndarray:
        batch = source.read(strip)
        return metric.tally(batch, zones(batch.rows, batch.cols) - OUTSIDE, n_zones + 1)[1:]

    return sum_over(source, tally)


def tally_atoms(metric: Metric, batch: Observations, atoms: Atoms) -> np.ndarray:
    """The totals of every partition that `atoms` overlays, and then of the WHOLE."""
    return atoms.to_partitions(metric.tally(batch, atoms.of_pixel, len(atoms)))


def tally_batches(
    metric: Metric, partitionings: Sequence[Partitioning], batches: Sequence[Observations]
) -> np.ndarray:
    """`tally_atoms` for each of several batches at the same places."""
    atoms = overlay(partitionings, batches[0].rows, batches[0].cols)
    return np.stack([tally_atoms(metric, batch, atoms) for batch in batches])


def tally_sources(
    metric: Metric,
    partitionings: Sequence[Partitioning],
    sources: Sequence[Source],
    executor: Executor | None = None,
) -> np.ndarray:
    """`tally_atoms` for each of several sources with the same places."""
    return sum_over(sources[0], partial(_tally_strip, metric, partitionings, sources), executor)


def _tally_strip(
    metric: Metric, partitionings: Sequence[Partitioning], sources: Sequence[Source], strip: slice
) -> np.ndarray:
    return tally_batches(metric, partitionings, [each.read(strip) for each in sources])
