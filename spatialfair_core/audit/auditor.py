"""Audits of one map over any partitionings, sharing the fair worlds between them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from spatialfair_core.audit.assessment import Assessment, assess
from spatialfair_core.audit.counts import count_maps
from spatialfair_core.audit.fair_worlds import FairWorlds
from spatialfair_core.audit.hot_spots import HotSpot, find_hot_spots
from spatialfair_core.audit.noise import Chance, Noise, measure_noise
from spatialfair_core.audit.origin import Origin
from spatialfair_core.audit.scored_map import ScoredMap
from spatialfair_core.audit.scores import Score
from spatialfair_core.errors import InputError
from spatialfair_core.partitionings.partitioning import OUTSIDE, Partitioning
from spatialfair_core.partitionings.regions import Regions
from spatialfair_core.partitionings.specs import DEFAULT_SPEC, Spec, resolve_specs
from spatialfair_core.scenes.class_maps import MASKED

_FULL_COVER = 0.98


@dataclass(frozen=True, eq=False)
class Audit:
    """`noise` is by partitioning, for those that can be scored, if noise floors were asked for.

    `reach` is the distance in pixels up to which errors were taken to clump. An audit that was
    streamed has no `auditor`.
    """

    score: Score
    score_name: str
    partitionings: tuple[Partitioning, ...]
    scores: Assessment
    notes: tuple[str, ...]
    origin: Origin
    auditor: "Auditor | None" = None
    noise: dict[str, Noise] = field(default_factory=dict)
    reach: int | None = None

    @property
    def m_fair(self) -> Chance | None:
        """M_fair against chance."""
        return Chance.mean_of([each.m_fair for each in self.noise.values()]) if self.noise else None

    def cover(self, name: str) -> float:
        """The share of the scored pixels that a partitioning covers: 1 where it is nearly all."""
        share = sum(each.pixels for each in self.scores[name].partitions) / self.scores.pixels
        return 1 if share >= _FULL_COVER else share

    def to_dict(self) -> dict[str, Any]:
        """What `spatialfair audit --json` prints. "f1" holds whichever score was chosen."""
        partitionings = []
        for each in self.scores.partitionings:
            noise = self.noise.get(each.name)
            corrected = noise.p_values if noise else np.full(len(each.partitions), np.nan)
            partitions = [
                {
                    "name": p.name,
                    "pixels": p.pixels,
                    "f1": p.score,
                    "p_value": None if np.isnan(q) else q,
                }
                for p, q in zip(each.partitions, corrected.tolist(), strict=True)
            ]
            figures = {"name": each.name, "f1": each.overall, "m_fair": each.m_fair}
            partitionings.append(
                figures | _chance(noise.m_fair if noise else None) | {"partitions": partitions}
            )
        return {
            "score": self.score.title,
            "pixels": self.scores.pixels,
            "f1": self.scores.overall,
            "m_fair": self.scores.m_fair,
            **_chance(self.m_fair),
            "reach_pixels": self.reach,
            "notes": [*filter(None, [self.origin.notice]), *self.notes],
            "partitionings": partitionings,
        }


class Auditor:
    """`score` is `f1`, `macro`, `accuracy` or `class:NAME`, and `seed` draws the fair worlds."""

    def __init__(self, scored: ScoredMap, score: str = "f1", seed: int = 0) -> None:
        if seed < 0:
            raise InputError(f"The seed is {seed}. Use a whole number from 0.")
        self.scored, self.score, self.seed = scored, Score.parse(score, scored.legend), seed
        self.score_name = score
        self._counted: dict[Partitioning | None, np.ndarray] = {}
        self._noise: dict[Partitioning, Noise | None] = {}

    def audit(
        self, partitionings: Spec | Iterable[Spec] = DEFAULT_SPEC, *, noise_floor: bool = True
    ) -> Audit:
        found = resolve_specs(partitionings, self.scored.frame)
        if not found:
            raise InputError("No partitioning was chosen. Choose at least one.")
        scores = assess(self.score, found, self._count(found))
        notes, origin = self.scored.notes, self.scored.origin
        audit = Audit(self.score, self.score_name, tuple(found), scores, notes, origin, self)
        if not noise_floor:
            return audit
        self._measure_noise([each for each in found if each not in self._noise], audit)
        noise = {each.name: known for each in found if (known := self._noise[each])}
        return replace(audit, noise=noise, reach=self.worlds.reach)

    @cached_property
    def worlds(self) -> FairWorlds:
        return FairWorlds(self.scored.labels, self.scored.prediction, self.score, self.seed)

    @cached_property
    def hot_spots(self) -> list[HotSpot]:
        """Regions with significantly more errors, whatever the borders."""
        return find_hot_spots(self.worlds)

    @cached_property
    def hot_spot_regions(self) -> Regions:
        names = tuple(f"Hot spot {number + 1}" for number in range(len(self.hot_spots)))
        outlines = tuple(spot.outline for spot in self.hot_spots)
        return Regions(self.scored.frame, "Hot spots", names, outlines, "the scored pixels")

    def _count(self, partitionings: Sequence[Partitioning]) -> np.ndarray:
        """The last pass over the pixels is kept, with the whole map under None."""
        known = self._counted
        if not known.keys() >= set(partitionings):
            (counts,) = count_maps(partitionings, self.scored.labels, [self.scored.prediction])
            ends = np.cumsum([len(each.partition_names) for each in partitionings])
            known = self._counted = dict(
                zip([*partitionings, None], np.split(counts, ends), strict=True)
            )
        return np.concatenate([known[each] for each in (*partitionings, None)])

    def _measure_noise(self, partitionings: list[Partitioning], audit: Audit) -> None:
        covering = []
        for each in partitionings:
            if audit.scores[each.name].m_fair is None:
                self._noise[each] = None
            elif audit.cover(each.name) == 1:
                covering.append(each)
            else:
                (self._noise[each],) = self._against(self._worlds_within(each), [each])
        if covering:
            self._noise.update(zip(covering, self._against(self.worlds, covering), strict=True))

    def _against(self, worlds: FairWorlds, found: list[Partitioning]) -> list[Noise | None]:
        return measure_noise(worlds, self.score, found, self._count(found))

    def _worlds_within(self, partitioning: Partitioning) -> FairWorlds:
        """Borders that cover part of the map are judged against that part alone."""
        labels = self.scored.labels
        zones = partitioning.zones(*np.ogrid[: labels.frame.height, : labels.frame.width])
        inside = replace(labels, classes=np.where(zones == OUTSIDE, MASKED, labels.classes))
        return FairWorlds(inside, self.scored.prediction, self.score, self.seed)


def _chance(chance: Chance | None) -> dict[str, Any]:
    return {
        name: chance and getattr(chance, name) for name in ("noise_floor", "p_value", "verdict")
    }
