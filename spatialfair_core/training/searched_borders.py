"""The check that borders from a search never saw a run's test pixels. It does not import torch."""

import hashlib
import re
from collections.abc import Iterable, Sequence

import numpy as np

from spatialfair_core.data.sampling_units import SamplingUnits
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.training.settings import Settings

# Release 0.1.0 named a split in these words, and stored no fingerprint of it.
NAMED_SPLIT = "the training and validation pixels of the "


def split_fingerprint(is_test: np.ndarray, block_size: int) -> str:
    """What searched borders record: equal only for runs that hold out the very same pixels."""
    digest = hashlib.sha256(repr(is_test.shape).encode() + np.packbits(is_test).tobytes())
    return f"split {digest.hexdigest()[:24]} by {block_size}"


def searched_block_size(partitionings: Iterable[Partitioning]) -> int | None:
    """The blocks' side in the run that some of these borders were found on. 1 is no blocks."""
    for each in partitionings:
        if (searched := each.searched or "").startswith(f"{NAMED_SPLIT}random"):
            return 1
        if found := re.fullmatch(r"split \w+ by (\d{1,6})", searched):
            return int(found[1])
    return None


def check_unseen(
    partitionings: Iterable[Partitioning],
    is_test: np.ndarray,
    units: SamplingUnits,
    settings: Settings,
    ignore: Sequence[int],
) -> None:
    """Refuse borders whose search may have looked at the pixels where `is_test` is true."""
    for each in partitionings:
        if not each.searched or each.searched == split_fingerprint(is_test, units.block_size):
            continue
        kind = "blocks" if settings.split == "blocks" else "random"
        as_named = each.searched == f"{NAMED_SPLIT}{kind} split with seed {settings.seed}"
        other_blocks = settings.block_size or (kind == "random" and units.block_size > 1)
        if not as_named or ignore or units.whole_fields or other_blocks:
            raise InputError(
                f"{each.name} was found by a search that may have seen this run's test pixels. "
                "Use the labels, split and seed of the run that it was found on, or search again."
            )
