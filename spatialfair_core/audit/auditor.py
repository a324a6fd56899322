"""The auditor: audits of one map over any partitionings, which share their fair worlds."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from spatialfair_core.audit.fair_worlds import FairWorlds
from spatialfair_core.audit.hot_spots import HotSpot, find_hot_spots
from spatialfair_core.audit.noise import Noise, measure_noise, overall_interval
from spatialfair_core.audit.results import Audit
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.io.border_specs import DEFAULT_SPEC, Spec, resolve_specs
from spatialfair_core.metrics.assessment import assess
from spatialfair_core.metrics.scores import default_score, parse_score
from spatialfair_core.metrics.totals import tally_sources


class Auditor:
    """Audits of one map. `score` is a name such as `f1`, and `seed` draws the fair worlds."""

    def __init__(self, scored: ScoredMap, score: str | None = None, seed: int = 0) -> None:
        if seed < 0:
            raise InputError(f"The seed is {seed}. Use a whole number from 0.")
        self.scored, self.seed = scored, seed
        self.score_name = score or default_score(scored.legend)
        self.score = parse_score(self.score_name, scored.legend)
        self._tallied: dict[Partitioning | None, np.ndarray] = {}
        self._noise: dict[Partitioning, Noise | None] = {}

    @classmethod
    def behind(cls, audit: Audit) -> Self | None:
        """One that goes on from an audit. None where that was streamed, or has no noise floors."""
        if audit.scored is None or audit.reach is None:
            return None
        auditor = cls(audit.scored, audit.score_name, audit.seed)
        auditor._noise = {each: audit.noise.get(each.name) for each in audit.partitionings}
        return auditor

    def audit(
        self, partitionings: Spec | Iterable[Spec] = DEFAULT_SPEC, *, noise_floor: bool = True
    ) -> Audit:
        found = resolve_specs(partitionings, self.scored.frame)
        if not found:
            raise InputError("No partitioning was chosen. Choose at least one.")
        scores = assess(self.score, found, self._tally(found))
        notes, origin = self.scored.notes, self.scored.origin
        audit = Audit(self.score, self.score_name, tuple(found), scores, notes, origin)
        audit = replace(audit, scored=self.scored, seed=self.seed, noun=self.scored.labels.noun)
        if not noise_floor:
            return audit
        self._measure_noise([each for each in found if each not in self._noise], audit)
        noise = {each.name: known for each in found if (known := self._noise[each])}
        interval = overall_interval(self.worlds)
        return replace(audit, noise=noise, reach=self.worlds.reach, interval=interval)

    def has_judged(self, partitionings: Iterable[Partitioning]) -> bool:
        """Whether their noise floors are known, so that an audit of them is quick."""
        return "worlds" in vars(self) and all(each in self._noise for each in partitionings)

    @cached_property
    def worlds(self) -> FairWorlds:
        return FairWorlds(self.scored.source, self.score, self.seed)

    @cached_property
    def hot_spots(self) -> list[HotSpot]:
        """Regions with significantly more errors, whatever the borders."""
        return find_hot_spots(self.worlds)

    @cached_property
    def hot_spot_regions(self) -> Regions:
        names = tuple(f"Hot spot {number + 1}" for number in range(len(self.hot_spots)))
        outlines = tuple(spot.outline for spot in self.hot_spots)
        return Regions(self.scored.frame, "Hot spots", names, outlines, "the scored pixels")

    def _tally(self, partitionings: Sequence[Partitioning]) -> np.ndarray:
        """The last pass over the pixels is kept, with the whole map under None."""
        known = self._tallied
        if not known.keys() >= set(partitionings):
            (totals,) = tally_sources(self.score, partitionings, [self.scored.source])
            ends = np.cumsum([len(each.partition_names) for each in partitionings])
            known = self._tallied = dict(
                zip([*partitionings, None], np.split(totals, ends), strict=True)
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
                # Borders that cover part of the map are judged against that part alone.
                worlds = FairWorlds(self.scored.within(each), self.score, self.seed)
                self._judge(worlds, [each])
        if covering:
            self._judge(self.worlds, covering)

    def _judge(self, worlds: FairWorlds, found: list[Partitioning]) -> None:
        noises = measure_noise(worlds, found, self._tally(found))
        self._noise.update(zip(found, noises, strict=True))
