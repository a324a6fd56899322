"""Is a gap real? Each score beside what fair worlds give by chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from spatialfair_core.audit.counts import HITS, PREDICTED, TRUE
from spatialfair_core.audit.fair_worlds import FairWorlds
from spatialfair_core.audit.fairness import Yardstick
from spatialfair_core.audit.scores import Score, ratio
from spatialfair_core.partitionings.atoms import WHOLE
from spatialfair_core.partitionings.partitioning import Partitioning

LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Chance:
    """A gap, and the same gap in each fair world. `testable` is false for a searched plan."""

    observed: float
    simulated: np.ndarray
    testable: bool = True

    @classmethod
    def mean_of(cls, parts: Sequence["Chance"]) -> Self:
        return cls(
            float(np.mean([each.observed for each in parts])),
            np.mean([each.simulated for each in parts], axis=0),
            all(each.testable for each in parts),
        )

    @property
    def noise_floor(self) -> float:
        """The gap that chance alone gives, on average."""
        return float(self.simulated.mean())

    @property
    def noise_ceiling(self) -> float:
        """The gap that chance alone rarely passes."""
        return float(np.quantile(self.simulated, 1 - LEVEL))

    @property
    def p_value(self) -> float | None:
        return float(p_values(self.observed, self.simulated)) if self.testable else None

    @property
    def is_real(self) -> bool:
        return (self.p_value or 1) <= LEVEL

    @property
    def verdict(self) -> str:
        if self.p_value is None:
            return "Chosen for its score, so not tested"
        return "Real: more than chance" if self.is_real else "Could be chance"


@dataclass(frozen=True, eq=False)
class Noise:
    """For one partitioning. The arrays have one entry a partition, NaN where it is left out.

    `spreads` is the standard deviation of a partition's gap by chance, and `p_values` are
    corrected for the number of partitions.
    """

    m_fair: Chance
    spreads: np.ndarray
    p_values: np.ndarray


def p_values(observed: float | np.ndarray, simulated: np.ndarray) -> np.ndarray:
    """The share of worlds, the real one included, that reach each observed value."""
    reached = simulated >= np.asarray(observed)[..., None] - 1e-9
    return (1 + reached.sum(axis=-1)) / (1 + len(simulated))


def measure_noise(
    worlds: FairWorlds, score: Score, partitionings: Sequence[Partitioning], counts: np.ndarray
) -> list[Noise | None]:
    """For partitionings that cover the ground of `worlds`. None where none can be scored."""
    yardstick = Yardstick.fit(score, partitionings, counts)
    gaps = yardstick.gaps(counts)
    chunks = [
        np.where(score.defined(each), score(each) - yardstick.whole(each)[:, None], np.nan)
        for each in worlds.counts(partitionings)
    ]
    simulated = np.concatenate(chunks)
    drawn = ~np.isnan(simulated) & (yardstick.weights > 0)
    simulated = np.where(drawn, simulated, 0)
    usual = ratio(simulated.sum(axis=0), drawn.sum(axis=0))
    deviations = drawn * (simulated - usual) * worlds.widening[:, None]
    expected = _class_mix_effect(yardstick, counts) if score.kind == "f1" else usual
    spreads = np.sqrt(ratio((deviations**2).sum(axis=0), drawn.sum(axis=0)))

    results: list[Noise | None] = []
    for each, holds, m_fair in zip(
        partitionings, yardstick.holds > 0, yardstick.m_fair(counts), strict=True
    ):
        sizes = drawn[:, holds] * np.abs(expected[holds] + deviations[:, holds])
        chance = Chance(
            float(m_fair), ratio(sizes.sum(axis=1), drawn[:, holds].sum(axis=1)), not each.searched
        )
        spread = np.where(spreads[holds] > 0, spreads[holds], np.inf)
        most_extreme = (np.abs(deviations[:, holds]) / spread).max(axis=1)
        corrected = p_values(np.abs(gaps - expected)[holds] / spread, most_extreme)
        known = np.where(drawn[:, holds].any(axis=0), 1, np.nan)
        noise = Noise(
            chance, known * spreads[holds], known * corrected * (np.nan if each.searched else 1)
        )
        results.append(noise if drawn[:, holds].any() else None)
    return results


def _class_mix_effect(yardstick: Yardstick, counts: np.ndarray) -> np.ndarray:
    """The gaps in F1 if every pixel were equally likely to be wrong.

    F1 rises where one class dominates, even at the same error rate, and that is no unfairness.
    """
    true, whole = counts[:, TRUE], counts[WHOLE]
    hits = true * ratio(whole[HITS].sum(), whole[TRUE].sum())
    mistaken_for = (whole[PREDICTED] - whole[HITS]) * (1 - np.eye(len(whole[HITS])))
    wrongly = (true - hits) @ ratio(mistaken_for, mistaken_for.sum(axis=1, keepdims=True))
    return yardstick.gaps(np.stack([hits, true, hits + wrongly], axis=1))
