"""An audit's results: the scores, with their intervals and verdicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from spatialfair_core.audit.chance import Chance, Verdict
from spatialfair_core.audit.noise import Noise, allowing_for_choice
from spatialfair_core.data.origin import Origin
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.assessment import Assessment, PartitionScore, WorstPartition
from spatialfair_core.metrics.metric import MIN_SUPPORT, Metric

_FULL_COVER = 0.98


@dataclass(frozen=True)
class PartitionResult:
    """One partition against the overall score. What was not measured or tested is None.

    `low` to `high` is the 95% interval of `value`. `class_mix` is the part of `gap` that the mix of
    classes explains, and `same_classes` the verdict on the rest. `left_out` says why there is no
    value. `verdict_among_all` allows for every partitioning in the audit, as reports do.
    """

    name: str
    pixels: int
    value: float | None = None
    low: float | None = None
    high: float | None = None
    gap: float | None = None
    p_value: float | None = None
    verdict: Verdict | None = None
    verdict_among_all: Verdict | None = None
    class_mix: float | None = None
    same_classes: Verdict | None = None
    left_out: str | None = None

    def figures(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("name", "pixels")}


@dataclass(frozen=True, eq=False)
class Audit:
    """A map's scores over some partitionings, with their intervals and verdicts.

    `noise` is by partitioning, for those that can be scored, if noise floors were asked for.
    `reach` is the distance in pixels up to which errors were taken to clump, and `interval` the
    overall score's. `noun` is what was counted. `scored` is the map, unless it was streamed, and
    `seed` drew the fair worlds.
    """

    score: Metric
    score_name: str
    partitionings: tuple[Partitioning, ...]
    scores: Assessment
    notes: tuple[str, ...]
    origin: Origin
    scored: ScoredMap | None = None
    seed: int = 0
    noise: dict[str, Noise] = field(default_factory=dict)
    reach: int | None = None
    interval: tuple[float, float] | None = None
    noun: str = "pixels"

    @property
    def m_fair(self) -> Chance | None:
        """M_fair against chance."""
        return Chance.mean_of([each.m_fair for each in self.noise.values()]) if self.noise else None

    @property
    def class_mix_gap(self) -> float | None:
        """The M_fair that the class mix alone would give."""
        gaps = [gap for each in self.noise.values() if (gap := each.class_mix_gap) is not None]
        return sum(gaps) / len(gaps) if gaps else None

    @cached_property
    def among_all(self) -> "Audit":
        """With verdicts that still hold for whichever partitioning is picked out as the worst."""
        return replace(self, noise=allowing_for_choice(self.noise))

    @cached_property
    def unsearched(self) -> "Audit":
        """Without the borders that a search chose for their score, unless it chose them all."""
        own = tuple(each for each in self.partitionings if not each.searched)
        return self if len(own) in (0, len(self.partitionings)) else self.over(own)

    def over(self, own: Sequence[Partitioning]) -> "Audit":
        """Only some of its partitionings, with the verdicts that they have here."""
        scores = self.scores.over([self.scores[each.name] for each in own], self.score.unit.sign)
        noise = {each.name: self.noise[each.name] for each in own if each.name in self.noise}
        return replace(self, partitionings=tuple(own), scores=scores, noise=noise)

    @property
    def need(self) -> str:
        """What a partition must have to be scored."""
        return f"{MIN_SUPPORT} {self.score.support_in_words(self.noun)}"

    def borders(self, name: str) -> Partitioning:
        return {each.name: each for each in self.partitionings}[name]

    def cover(self, name: str) -> float:
        """The share of the scored pixels that a partitioning covers: 1 where it is nearly all."""
        share = sum(each.pixels for each in self.scores[name].partitions) / self.scores.pixels
        return 1 if share >= _FULL_COVER else share

    def partitions(self, name: str) -> list[PartitionResult]:
        """Each partition of one partitioning, in order."""
        scores = self.scores[name]
        return [
            self._result(own, scores.overall or 0, name, at)
            for at, own in enumerate(scores.partitions)
        ]

    def clearly_worse(self, name: str) -> list[WorstPartition]:
        """A partitioning's partitions whose verdict is worse, the worst first."""
        if name not in self.noise:
            return []
        pairs = zip(self.scores[name].partitions, self.noise[name].gaps.verdicts, strict=True)
        found = (
            WorstPartition(name, each.name, each.score)
            for each, verdict in pairs
            if verdict == "worse" and each.score is not None
        )
        return sorted(found, key=self._merit)

    def worst_served(self, *names: str) -> WorstPartition | None:
        """The worst partition that is clearly worse, of these partitionings or by default of all.

        None is the worst where most partitions have no score. Without noise floors, the score
        alone decides.
        """
        audit, found = self if names else self.among_all, []
        for each in [self.scores[name] for name in names] or self.scores.partitionings:
            if each.scored <= each.left_out:
                continue
            if self.reach is not None:
                found += audit.clearly_worse(each.name)
            elif each.m_fair:
                scored = (p for p in each.partitions if p.score is not None)
                found += [WorstPartition(each.name, p.name, p.score or 0) for p in scored]
        return min(found, key=self._merit, default=None)

    def to_dict(self) -> dict[str, Any]:
        """What `spatialfair audit --json` prints. "f1" is the value of whichever score it is."""
        partitionings = []
        for each in self.scores.partitionings:
            noise, picked = self.noise.get(each.name), self.among_all.noise.get(each.name)
            partitions = [
                {"name": own.name, "pixels": own.pixels, "f1": own.value} | own.figures()
                for own in self.partitions(each.name)
            ]
            partitionings.append(
                {
                    "name": each.name,
                    **_estimate(each.overall, noise.overall if noise else None),
                    **_gap(each.m_fair, noise.m_fair if noise else None),
                    "p_value_among_all": picked and picked.m_fair.p_value,
                    "class_mix": noise and noise.class_mix_gap,
                    "partitions": partitions,
                }
            )
        return {
            "score": self.score.title,
            "pixels": self.scores.pixels,
            **_estimate(self.scores.overall, self.interval),
            **_gap(self.scores.m_fair, self.m_fair),
            "class_mix": self.class_mix_gap,
            "reach_pixels": self.reach,
            "notes": [*filter(None, [self.origin.notice]), *self.notes],
            "partitionings": partitionings,
        }

    def _merit(self, partition: WorstPartition) -> float:
        return self.score.unit.sign * partition.score

    def _result(self, own: PartitionScore, overall: float, name: str, at: int) -> PartitionResult:
        if own.score is None:
            reason = f"a score needs {self.need}, and it has {own.support}"
            return PartitionResult(own.name, own.pixels, left_out=reason)
        result = PartitionResult(own.name, own.pixels, own.score, gap=own.score - overall)
        if (noise := self.noise.get(name)) is None:
            return result
        (low, high), p_value = noise.intervals[at].tolist(), float(noise.gaps.p_values[at])
        return replace(
            result,
            low=low,
            high=high,
            p_value=None if math.isnan(p_value) else p_value,
            verdict=noise.gaps.verdicts[at],
            verdict_among_all=self.among_all.noise[name].gaps.verdicts[at],
            class_mix=None if noise.class_mix is None else float(noise.class_mix[at]),
            same_classes=noise.same_classes.verdicts[at],
        )


def _estimate(value: float | None, interval: tuple[float, float] | None) -> dict[str, Any]:
    low, high = interval if interval and value is not None else (None, None)
    return {"f1": value, "value": value, "low": low, "high": high}


def _gap(m_fair: float | None, chance: Chance | None) -> dict[str, Any]:
    names = ("noise_floor", "p_value", "verdict")
    return {"m_fair": m_fair} | {name: chance and getattr(chance, name) for name in names}
