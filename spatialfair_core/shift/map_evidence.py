"""A map's test pixels as evidence: partitions are the groups, and the whole is one more."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from spatialfair_core.audit.fairness import MIN_PARTITION_PIXELS
from spatialfair_core.audit.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.partitionings.drawings import ELSEWHERE
from spatialfair_core.partitionings.partitioning import OUTSIDE, Partitioning
from spatialfair_core.scenes.class_maps import MASKED
from spatialfair_core.shift.bounds import Evidence, Gap
from spatialfair_core.workers import spread

MAX_PARTITIONS = 500

_RIGHT, _UNTESTED = 1, 2  # and 0 is wrong


@dataclass(frozen=True, eq=False)
class MapEvidence:
    """`sizes` are the strata's labelled pixels, and `tested` their test pixels."""

    evidence: tuple[Evidence, Evidence]
    groups: tuple[str, ...]
    left_out: tuple[str, ...]
    strata: tuple[str, ...]
    sizes: np.ndarray
    tested: np.ndarray
    units: int

    @property
    def gap(self) -> Gap:
        """Each partition's accuracy above the whole's, then each one's below it.

        A partition is part of the whole, so treating the two as independent errs on the safe side.
        """
        pairs = np.column_stack(
            [np.arange(len(self.groups)), np.full(len(self.groups), len(self.groups))]
        )
        return Gap(lambda pair: pair[0] - pair[1], np.vstack([pairs, pairs[:, ::-1]]))


def gather_evidence(
    scored: ScoredMap,
    partitioning: Partitioning,
    block_size: int,
    strata: Partitioning | None = None,
) -> MapEvidence:
    """The strata are the true classes, or the partitions of `strata`."""
    if scored.labels.weights is not None:
        raise InputError("A guarantee needs a simple random sample, and these labels have weights.")
    names = (
        [*strata.partition_names, ELSEWHERE] if strata else [c.name for c in scored.legend.classes]
    )
    tally = partial(_tally, scored, partitioning, block_size, strata)
    zones, blocks, codes, outcome, pixels = np.hstack(list(spread(tally, scored.frame.strips())))
    present, stratum = np.unique(codes, return_inverse=True)
    sizes, test, right = _sums(stratum, pixels), outcome != _UNTESTED, outcome == _RIGHT

    partitions = np.array(partitioning.partition_names)
    tested_by_zone = _sums(zones[test], pixels[test], len(partitions))
    eligible = tested_by_zone >= MIN_PARTITION_PIXELS
    if not 1 <= eligible.sum() <= MAX_PARTITIONS:
        raise InputError(
            f"{partitioning.name} has {eligible.sum():,} partitions with {MIN_PARTITION_PIXELS} or "
            f"more test pixels, and from 1 to {MAX_PARTITIONS} can be certified. Use coarser "
            "borders."
        )

    def evidence(group: np.ndarray, count: int) -> Evidence:
        used = test & (group >= 0)
        if block_size > 1:
            columns = (each[used] for each in (group, blocks, stratum, pixels * right, pixels))
            return _by_block(count, sizes, *columns)
        copies, possible = np.zeros((count, 2, len(sizes))), np.zeros((count, len(sizes)), bool)
        np.add.at(copies, (group[used], right[used].astype(int), stratum[used]), pixels[used])
        possible[group[group >= 0], stratum[group >= 0]] = True
        return Evidence.of_single_trials(copies, sizes, possible)

    groups = np.where(eligible, eligible.cumsum() - 1, -1)[zones]
    populated = np.bincount(zones, minlength=len(partitions)) > 0
    return MapEvidence(
        (evidence(groups, int(eligible.sum())), evidence(0 * groups, 1)),
        tuple(partitions[eligible].tolist()),
        tuple(partitions[populated & ~eligible].tolist()),
        tuple(names[code] for code in present),
        sizes,
        _sums(stratum[test], pixels[test], len(sizes)),
        len(np.unique(blocks[test])) if block_size > 1 else int(pixels[test].sum()),
    )


def _tally(
    scored: ScoredMap,
    partitioning: Partitioning,
    block_size: int,
    strata: Partitioning | None,
    strip: slice,
) -> np.ndarray:
    """Columns of zone, block, stratum and outcome, each with its labelled pixels in the strip."""
    place, truth = np.ogrid[strip, : scored.frame.width], scored.ground.classes[strip]
    zones, tested = partitioning.zones(*place), scored.labels.classes[strip] != MASKED
    across = scored.frame.width // block_size + 1
    layers = (
        zones,
        place[0] // block_size * across + place[1] // block_size if block_size > 1 else 0,
        strata.zones(*place) - OUTSIDE if strata else truth,
        np.where(tested, scored.prediction.classes[strip] == truth, np.uint8(_UNTESTED)),
    )
    used = (truth != MASKED) & (zones != OUTSIDE)
    columns = [np.broadcast_to(each, used.shape)[used] for each in layers]
    shape = [int(each.max(initial=0)) + 1 for each in columns]
    keys, pixels = np.unique(np.ravel_multi_index(columns, shape), return_counts=True)
    zone, block, stratum, outcome = np.unravel_index(keys, shape)
    return np.stack([zone, block, stratum + (OUTSIDE if strata else 0), outcome, pixels])


def _sums(groups: np.ndarray, pixels: np.ndarray, size: int = 0) -> np.ndarray:
    return np.bincount(groups, pixels, size).astype(int)


def _by_block(
    count: int,
    sizes: np.ndarray,
    group: np.ndarray,
    block: np.ndarray,
    stratum: np.ndarray,
    right: np.ndarray,
    pixels: np.ndarray,
) -> Evidence:
    """Each block's part in each group is a kind of unit of its own."""
    span = block.max() + 1
    pairs, unit = np.unique(group * span + block, return_inverse=True)
    owner = pairs // span
    place = np.arange(len(pairs)) - np.searchsorted(owner, owner)
    events, trials = np.zeros((2, count, place.max() + 1, len(sizes)))
    np.add.at(trials, (group, place[unit], stratum), pixels)
    np.add.at(events, (group, place[unit], stratum), right)
    seen = trials.sum(axis=2) > 0
    return Evidence(events, trials, seen.astype(float), seen, sizes)
