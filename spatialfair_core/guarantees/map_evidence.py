"""A map's test pixels as evidence: partitions are the groups, and the whole is one more."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.sampling_units import SamplingUnits
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.drawings import ELSEWHERE
from spatialfair_core.geometry.partitioning import OUTSIDE, Partitioning
from spatialfair_core.guarantees.bounds import Evidence
from spatialfair_core.guarantees.gaps import Gap, LinearGap
from spatialfair_core.metrics.metric import MIN_SUPPORT
from spatialfair_core.workers import parallel_map

MAX_PARTITIONS = 500

_RIGHT, _UNTESTED = 1, 2  # and 0 is wrong


@dataclass(frozen=True, eq=False)
class MapEvidence:
    """Evidence on the accuracy of a partitioning's `groups`, and on that of the `whole`."""

    by_group: Evidence
    whole: Evidence
    groups: tuple[str, ...]
    left_out: tuple[str, ...]
    strata: tuple[str, ...]

    @property
    def evidence(self) -> tuple[Evidence, Evidence]:
        return self.by_group, self.whole

    @property
    def shares(self) -> np.ndarray:
        """The strata's shares of the labelled pixels."""
        return self.whole.sizes / self.whole.sizes.sum()

    @property
    def gap(self) -> Gap:
        """Each partition's accuracy above the whole's, then each one's below it.

        A partition is part of the whole, so treating the two as independent errs on the safe side.
        """
        whole = len(self.groups)
        pairs = np.array([(group, whole) for group in range(whole)])
        return LinearGap.of_differences(np.vstack([pairs, pairs[:, ::-1]]))


def gather_evidence(
    scored: ScoredMap,
    partitioning: Partitioning,
    sampling: SamplingUnits,
    strata: Partitioning | None = None,
) -> MapEvidence:
    """The strata are the true classes, or the partitions of `strata`."""
    if scored.labels.weights is not None:
        raise InputError("A guarantee needs a simple random sample, and these labels have weights.")
    names = (
        [*strata.partition_names, ELSEWHERE] if strata else [c.name for c in scored.legend.classes]
    )
    tally = partial(_tally, scored, partitioning, sampling, strata)
    zones, units, codes, outcome, pixels = np.hstack(
        list(parallel_map(tally, scored.source.strips()))
    )
    present, stratum = np.unique(codes, return_inverse=True)
    sizes, test = np.bincount(stratum, pixels), outcome != _UNTESTED

    partitions = np.array(partitioning.partition_names)
    eligible = np.bincount(zones[test], pixels[test], len(partitions)) >= MIN_SUPPORT
    if not 2 <= eligible.sum() <= MAX_PARTITIONS:
        raise InputError(
            f"{MIN_SUPPORT} or more test pixels lie in {eligible.sum():,} of the "
            f"partitions of {partitioning.name}, and a certificate compares from 2 to "
            f"{MAX_PARTITIONS} such. Use other borders."
        )

    def evidence(group: np.ndarray, count: int) -> Evidence:
        used = group >= 0
        counts = np.zeros((count, 3, len(sizes)))
        np.add.at(counts, (group[used], outcome[used], stratum[used]), pixels[used])
        population = counts.sum(axis=1)
        if sampling.are_single:
            return Evidence.of_single_trials(counts[:, :_UNTESTED], sizes, population)
        columns = np.stack([group, units, stratum, outcome, pixels])
        return _by_unit(columns[:, used], sizes, population)

    groups = np.where(eligible, eligible.cumsum() - 1, -1)[zones]
    return MapEvidence(
        evidence(groups, int(eligible.sum())),
        evidence(0 * groups, 1),
        tuple(partitions[eligible].tolist()),
        tuple(partitions[~eligible].tolist()),
        tuple(names[code] for code in present),
    )


def _tally(
    scored: ScoredMap,
    partitioning: Partitioning,
    sampling: SamplingUnits,
    strata: Partitioning | None,
    strip: slice,
) -> np.ndarray:
    """Columns of zone, unit, stratum and outcome, each with its labelled pixels in the strip."""
    truth, batch = scored.ground.read(strip).actual, scored.source.read(strip)
    place = batch.rows, batch.cols
    zones = partitioning.zones(*place)
    layers = (
        zones,
        0 if sampling.are_single else sampling.at(*place),
        strata.zones(*place) - OUTSIDE if strata else truth,
        np.where(batch.known, batch.predicted == truth, np.uint8(_UNTESTED)),
    )
    used = (truth != MASKED) & (zones != OUTSIDE)
    columns = [np.broadcast_to(each, used.shape)[used] for each in layers]
    shape = [int(each.max(initial=0)) + 1 for each in columns]
    keys, pixels = np.unique(np.ravel_multi_index(columns, shape), return_counts=True)
    zone, unit, stratum, outcome = np.unravel_index(keys, shape)
    return np.stack([zone, unit, stratum + (OUTSIDE if strata else 0), outcome, pixels])


def _by_unit(columns: np.ndarray, sizes: np.ndarray, population: np.ndarray) -> Evidence:
    """Evidence from units of any size and shape. A unit's part in each group is a kind of its own.

    Untested units count among the possible ones: the heaviest may be the one that was missed.
    """
    group, unit, stratum, outcome, pixels = columns

    def by_part(chosen: np.ndarray | slice, counts: np.ndarray) -> np.ndarray:
        span = unit.max() + 1
        pairs, part = np.unique(group[chosen] * span + unit[chosen], return_inverse=True)
        owner = pairs // span
        place = np.arange(len(pairs)) - np.searchsorted(owner, owner)
        totals = np.zeros((len(population), place.max() + 1, len(sizes)))
        np.add.at(totals, (group[chosen], place[part], stratum[chosen]), counts[chosen])
        return totals

    tested = outcome != _UNTESTED
    events, trials = by_part(tested, pixels * (outcome == _RIGHT)), by_part(tested, pixels)
    copies = trials.any(axis=2).astype(float)
    return Evidence(events, trials, copies, by_part(slice(None), pixels), sizes, population)
