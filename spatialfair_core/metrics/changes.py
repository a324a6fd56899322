"""Two models on the same pixels, and what changed between them."""

from dataclasses import dataclass

import numpy as np

from spatialfair_core.io.csv_files import Row
from spatialfair_core.metrics.assessment import Assessment, PartitioningScores

NOTABLE = 0.0005  # rounds to 0.1 points


@dataclass(frozen=True)
class BeforeAfter:
    """The scores of a base model and of another model, on the same pixels."""

    base: Assessment
    model: Assessment

    def rows(self) -> list[Row]:
        """One row a partition. The scores are None where it is left out."""
        return [
            {
                "partitioning": before.name,
                "partition": old.name,
                "pixels": old.pixels,
                "base": old.score,
                "model": new.score,
                "change": None if old.score is None or new.score is None else new.score - old.score,
            }
            for before, after in self.pairs
            for old, new in zip(before.partitions, after.partitions, strict=True)
        ]

    @property
    def pairs(self) -> list[tuple[PartitioningScores, PartitioningScores]]:
        """Each partitioning's scores, before and after."""
        return list(zip(self.base.partitionings, self.model.partitionings, strict=True))

    @property
    def shortfall_if_uniform(self) -> float:
        """The shortfall that would be left had every partition gained what the whole did."""
        left = [
            np.nanmean((2 * before.overall - after.overall - before.scores).clip(min=0))
            for before, after in self.pairs
            if before.overall is not None and after.overall is not None
        ]
        return float(np.mean(left)) if left else 0

    @property
    def share_from_lowering(self) -> float:
        """Where M_fair fell: the share of the movement that was a net loss above the average."""
        if (self.model.m_fair or 0) > (self.base.m_fair or 0) - 2 * NOTABLE:
            return 0
        lifted = lowered = 0.0
        for before, after in self.pairs:
            if before.overall is not None:
                change = after.scores - before.scores
                eligible = np.count_nonzero(~np.isnan(change))
                lowered -= np.nansum(change[before.scores > before.overall]) / eligible
                lifted += np.nansum(change[before.scores <= before.overall]) / eligible
        return lowered / (lowered + max(lifted, 0)) if lowered > 0 else 0
