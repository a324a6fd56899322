"""The scores of one model on one set of pixels, as plain data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.fairness import Fairness
from spatialfair_core.metrics.metric import Metric, count_of


@dataclass(frozen=True)
class PartitionScore:
    """One partition's score.

    `score` is None for a partition that is left out, for too little `support`: the pixels that the
    score is about. That is not stored.
    """

    name: str
    pixels: int
    score: float | None
    support: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class PartitioningScores:
    """The figures are None where no partition is eligible."""

    name: str
    overall: float | None
    m_fair: float | None
    shortfall: float | None
    partitions: tuple[PartitionScore, ...]

    @property
    def scores(self) -> np.ndarray:
        """One for each partition, NaN where it is left out."""
        return np.array([each.score for each in self.partitions], float)

    @property
    def left_out(self) -> int:
        """How many partitions have pixels, but no score."""
        return sum(each.score is None and each.pixels > 0 for each in self.partitions)

    @property
    def scored(self) -> int:
        return sum(each.score is not None for each in self.partitions)


@dataclass(frozen=True)
class WorstPartition:
    partitioning: str
    name: str
    score: float


@dataclass(frozen=True)
class Summary:
    """Headline figures. `m_fair` (M_fair) and `shortfall` are means over the partitionings."""

    pixels: int
    overall: float | None
    m_fair: float | None
    shortfall: float | None
    worst: WorstPartition | None


@dataclass(frozen=True)
class Assessment(Summary):
    """One model's scores over some partitionings."""

    partitionings: tuple[PartitioningScores, ...]

    def __getitem__(self, name: str) -> PartitioningScores:
        return {each.name: each for each in self.partitionings}[name]

    def over(self, parts: Sequence[PartitioningScores], sign: int) -> "Assessment":
        """The figures for only some of its partitionings. `sign` is 1 where higher is better."""
        scorable = [(each.m_fair, each.shortfall) for each in parts if each.m_fair is not None]
        m_fair, shortfall = np.array(scorable).mean(axis=0).tolist() if scorable else (None, None)
        worst = _worst(parts, sign)
        return Assessment(self.pixels, self.overall, m_fair, shortfall, worst, tuple(parts))

    @property
    def summary(self) -> Summary:
        return Summary(self.pixels, self.overall, self.m_fair, self.shortfall, self.worst)


def assess(
    score: Metric,
    partitionings: Sequence[Partitioning],
    totals: np.ndarray,
    base_totals: np.ndarray | None = None,
) -> Assessment:
    """Score totals. The shortfall is from the model behind `base_totals`, by default this one."""
    fairness = Fairness.fit(score, partitionings, totals)
    overall = fairness.overall(totals)
    base_overall = overall if base_totals is None else fairness.overall(base_totals)
    m_fair, shortfall = fairness.m_fair(totals), fairness.shortfall(totals, base_overall)
    scores = np.where(fairness.weights > 0, score(totals), np.nan)
    pixels = count_of(totals).astype(int)

    rows = zip(pixels.tolist(), scores.tolist(), score.support(totals).tolist(), strict=True)
    details = [
        PartitioningScores(
            each.name,
            overall=_figure(overall[index], scorable),
            m_fair=_figure(m_fair[index], scorable),
            shortfall=_figure(shortfall[index], scorable),
            partitions=tuple(
                PartitionScore(name, n, _figure(value, not math.isnan(value)), int(support))
                for name, (n, value, support) in zip(each.partition_names, rows, strict=False)
            ),
        )
        for index, (each, scorable) in enumerate(zip(partitionings, fairness.scorable, strict=True))
    ]
    worst = _worst(details, score.unit.sign)
    return Assessment(
        pixels=int(pixels[WHOLE]),
        overall=_figure(fairness.whole(totals), score.defined(totals[WHOLE]).item()),
        m_fair=_figure(fairness.combined(m_fair), bool(worst)),
        shortfall=_figure(fairness.combined(shortfall), bool(worst)),
        worst=worst,
        partitionings=tuple(details),
    )


def _worst(parts: Sequence[PartitioningScores], sign: int) -> WorstPartition | None:
    scored = (
        WorstPartition(each.name, partition.name, partition.score)
        for each in parts
        for partition in each.partitions
        if partition.score is not None
    )
    return min(scored, key=lambda each: sign * each.score, default=None)


def _figure(value: float, defined: bool) -> float | None:
    return float(value) if defined else None
