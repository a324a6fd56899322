"""How large the blocks of a split are."""

from collections.abc import Sequence

import numpy as np

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import MASKED
from spatialfair_core.data.sources import count_by_partition
from spatialfair_core.geometry.partitioning import Partitioning

MIN_BLOCKS = 100
LEAST_UNSEEN_SIDE = 8  # in smaller blocks, every pixel lies next to one that was trained on

_SCORABLE_LABELS = 150  # so that a fifth of them, the validation pixels, give a score
_SCORABLE_SHARE = 0.9


def scorable_block_size(labels: Layer, protected: Sequence[Partitioning]) -> int:
    """The largest power of 2, from 8, that leaves MIN_BLOCKS blocks and the partitions scorable.

    In each partitioning, nine in ten partitions are expected to get a validation block. That does
    not depend on the seed.
    """
    counts = [count_by_partition(labels, each) for each in protected]
    counts = [own for each in counts if len(own := each[each >= _SCORABLE_LABELS])]
    size, total = LEAST_UNSEEN_SIDE, labels.count()
    occupied = any_by_block(labels.raster() != MASKED, size)
    while (blocks := np.count_nonzero(occupied := any_by_block(occupied, 2))) >= MIN_BLOCKS:
        missed = [np.mean(0.8 ** (each * blocks / total)) for each in counts]
        if max(missed, default=0) > 1 - _SCORABLE_SHARE:
            break
        size *= 2
    return size


def any_by_block(valid: np.ndarray, size: int) -> np.ndarray:
    if size == 1:
        return valid
    for axis in (0, 1):
        valid = np.logical_or.reduceat(valid, np.arange(0, valid.shape[axis], size), axis)
    return valid
