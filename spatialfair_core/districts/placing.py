"""Where real borders stand among neutral plans."""

from dataclasses import dataclass

import numpy as np

from spatialfair_core.districts.gerrymander import Gerrymander
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.assessment import assess
from spatialfair_core.metrics.metric import count_of, weight_of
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


def place(gerrymander: Gerrymander, partitioning: Partitioning) -> Placing:
    scored, rules = gerrymander.scored, gerrymander.rules
    (totals,) = tally_sources(gerrymander.score, [partitioning], [scored.source])
    scores = assess(gerrymander.score, [partitioning], totals).partitionings[0]
    sizes = weight_of(totals[:WHOLE])[count_of(totals[:WHOLE]) > 0]
    imbalance = float(np.abs(sizes / sizes.mean() - 1).max()) if len(sizes) else 0
    checks = {
        "under two of its partitions can be scored": np.sum(~np.isnan(scores.scores)) < 2,
        f"it has {len(sizes)} partitions, and they have {rules.parts}": len(sizes) != rules.parts,
        f"its areas differ by up to {imbalance:.0%}, and theirs by {rules.balance:.0%}": (
            imbalance > rules.balance + 1e-9
        ),
        OTHER_GROUND: abs(sizes.sum() / gerrymander.weights.sum() - 1) > _SAME_GROUND,
    }
    return Placing(
        partitioning.name,
        scores.m_fair,
        float(np.mean(gerrymander.neutral.m_fair > (scores.m_fair or 0))),
        len(sizes),
        imbalance,
        tuple(objection for objection, holds in checks.items() if holds),
    )
