"""Where real borders stand among neutral plans."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spatialfair_core.data.sources import Source
from spatialfair_core.districts.gerrymander import Gerrymander, Rules
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.assessment import assess
from spatialfair_core.metrics.metric import Metric, count_of, weight_of
from spatialfair_core.metrics.totals import tally_sources

OTHER_GROUND = "it covers other ground"
_SAME_GROUND = 0.02


@dataclass(frozen=True)
class Placing:
    """Where some borders stand among neutral plans.

    `fairer_than` is a share of the neutral plans. `objections` say why it is not like them.
    """

    name: str
    m_fair: float | None
    fairer_than: float
    parts: int
    imbalance: float
    objections: tuple[str, ...]

    @property
    def sentence(self) -> str:
        if self.objections:
            return f"{self.name}: not comparable with these plans, as {'; '.join(self.objections)}."
        look, share = "fairer", self.fairer_than
        if share < 0.5:
            look, share = "less fair", 1 - share
        amount = "all" if share == 1 else f"{min(share, 0.99):.0%} of"
        return f"{self.name}: these borders look {look} than {amount} comparable plans."


@dataclass(frozen=True)
class NeutralGaps:
    """The m_fair of each neutral plan under some `rules`, on ground of this total `weight`."""

    rules: Rules
    gaps: tuple[float, ...]
    weight: float

    @classmethod
    def of(cls, gerrymander: Gerrymander) -> Self:
        gaps = tuple(gerrymander.neutral.m_fair.tolist())
        return cls(gerrymander.rules, gaps, float(gerrymander.weights.sum()))

    @property
    def typical(self) -> float:
        return float(np.median(self.gaps))

    def place(self, source: Source, score: Metric, partitioning: Partitioning) -> Placing:
        (totals,), rules = tally_sources(score, [partitioning], [source]), self.rules
        scores = assess(score, [partitioning], totals).partitionings[0]
        sizes = weight_of(totals[:WHOLE])[count_of(totals[:WHOLE]) > 0]
        parts = len(sizes)
        imbalance = float(np.abs(sizes / sizes.mean() - 1).max()) if parts else 0
        checks = {
            "under two of its partitions can be scored": scores.scored < 2,
            f"it has {parts} partitions, and they have {rules.parts}": parts != rules.parts,
            f"its areas differ by up to {imbalance:.0%}, and theirs by {rules.balance:.0%}": (
                imbalance > rules.balance + 1e-9
            ),
            OTHER_GROUND: abs(sizes.sum() / self.weight - 1) > _SAME_GROUND,
        }
        return Placing(
            partitioning.name,
            scores.m_fair,
            float(np.mean(np.array(self.gaps) > (scores.m_fair or 0))),
            parts,
            imbalance,
            tuple(objection for objection, holds in checks.items() if holds),
        )


def place(gerrymander: Gerrymander, partitioning: Partitioning) -> Placing:
    neutral = NeutralGaps.of(gerrymander)
    return neutral.place(gerrymander.scored.source, gerrymander.score, partitioning)
