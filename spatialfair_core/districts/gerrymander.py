"""How fair or unfair borders alone can make one unchanged map look."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy import sparse

from spatialfair_core.arrays import ratio
from spatialfair_core.choices import Extreme
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.data.sources import Source
from spatialfair_core.districts.annealing import Annealer
from spatialfair_core.districts.recombination import Recombiner
from spatialfair_core.districts.units import Units
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.geometry.regions import Regions
from spatialfair_core.metrics.fairness import Fairness
from spatialfair_core.metrics.metric import MIN_SUPPORT, count_of, weight_of
from spatialfair_core.metrics.scores import parse_score
from spatialfair_core.metrics.totals import tally_zones

MAX_PARTS = 60
NEUTRAL_PLANS = 3000
SEARCH_STEPS = 900

_CHAINS = 48
_STARTS = 300
_FAIREST_HEAT = 0.2  # near a gap of 0, the differences that matter are small
_BURN_IN = 5  # recombinations for each district
_TREES_PER_PAIR = 100
_CULL_STEPS = 10


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What counts as a plan.

    balance: each district's weight, by default its scored pixels, is within this share of equal.
    compactness: a neutral plan's length of borders over a searched plan's is at least this. 1
        allows only ordinary shapes, and 0 any.
    """

    parts: int = 8
    balance: float = 0.05
    compactness: float = 0.3

    def __post_init__(self) -> None:
        if not 2 <= self.parts <= MAX_PARTS:
            raise InputError(f"A plan has from 2 to {MAX_PARTS} districts, and not {self.parts}.")
        if not 0 < self.balance < 1:
            raise InputError(f"The balance is {self.balance:g}. Use a share such as 0.05, for 5%.")
        if not 0 <= self.compactness <= 1:
            raise InputError(f"The compactness is {self.compactness:g}. Use 0 (any shape) to 1.")


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Neutral plans, drawn with no regard for the scores, and the m_fair of each."""

    plans: np.ndarray
    m_fair: np.ndarray
    cut_edges: np.ndarray


@dataclass(frozen=True, eq=False)
class Found:
    """The best plan so far. `m_fair` is on the scored pixels."""

    units: Units
    plan: np.ndarray
    name: str
    searched: str
    m_fair: float
    progress: float

    @cached_property
    def regions(self) -> Regions:
        districts, units = range(self.plan.max() + 1), self.units
        merged = tuple(shapely.union_all(units.shapes[self.plan == each]) for each in districts)
        names = tuple(f"District {each + 1}" for each in districts)
        return Regions(units.frame, self.name, names, merged, self.searched)


class Gerrymander:
    """The district plans of one map: neutral ones, and searches for the extremes.

    Districts are built from `units`, such as counties, or by default from about 1,000 tiles.
    """

    def __init__(
        self,
        scored: ScoredMap,
        rules: Rules = Rules(),
        *,
        units: Partitioning | None = None,
        score: str | None = None,
        seed: int = 0,
    ) -> None:
        if seed < 0:
            raise InputError(f"The seed is {seed}. Use a whole number from 0.")
        self.scored, self.rules, self._seed = scored, rules, seed
        self.score, self.units = parse_score(score, scored.legend), Units.on(scored.ground, units)
        self._totals = self._tally(scored.source)
        self.pixels, self.weights = count_of(self._totals), weight_of(self._totals)
        smallest = self.pixels.sum() / rules.parts * (1 - rules.balance)
        if len(self.units) < rules.parts or smallest < MIN_SUPPORT:
            raise InputError(
                f"{len(self.units)} units with {self.pixels.sum():,.0f} scored pixels are too few "
                f"for {rules.parts} districts of {MIN_SUPPORT} pixels. Ask for fewer."
            )
        if self.score.support(self._totals).sum() < rules.parts * MIN_SUPPORT:
            raise InputError(
                f"There are too few {self.score.support_in_words()} for {rules.parts} districts "
                f"of {MIN_SUPPORT}. Ask for fewer, or choose another score."
            )

    @cached_property
    def neutral(self) -> Ensemble:
        return self.draw_neutral(NEUTRAL_PLANS)

    def draw_neutral(self, count: int) -> Ensemble:
        recombiner = self._recombiner(0)
        plans = recombiner.seed_plans(_CHAINS)
        pairs, trees = recombiner.neighbouring_pairs(plans), np.zeros(_CHAINS, int)
        drawn: list[np.ndarray] = []
        age = np.zeros(_CHAINS, int)
        while len(drawn) < count:
            done, plans = recombiner.recombine(plans, pairs)
            # A pair is tried until it splits, as in GerryChain, or the easy pairs would move more.
            trees += 1
            done |= trees >= _TREES_PER_PAIR
            if done.any():
                pairs[done], trees[done] = recombiner.neighbouring_pairs(plans[done]), 0
            age += done
            drawn += list(plans[done & (age > _BURN_IN * self.rules.parts)])
        plans = np.array(drawn[:count])
        scores = [
            self._measure(chunk, self._totals)[0]
            for chunk in np.array_split(plans, 1 + count // 200)
        ]
        return Ensemble(plans, np.concatenate(scores), recombiner.cut_edges(plans))

    def search(
        self, goal: Extreme, seconds: float | None = None, effort: float = 1
    ) -> Iterator[Found]:
        """Anneal a population of plans. With no time limit, `effort` scales its steps and the
        seed decides the result.

        A run's test pixels count towards the balance, but their errors are never looked at.
        """
        if goal not in ("fairest", "unfairest") or (seconds is not None and not seconds > 0):
            raise InputError("A search is for the fairest or unfairest plan, and takes some time.")
        asked, annealer = time.monotonic(), self._annealer(goal)
        name, started = f"{goal.capitalize()} {self.rules.parts} districts", time.monotonic()
        left = max(asked + (seconds or 0) - started, 1e-9)  # setting up counts against the limit
        for step in itertools.count(1):
            if seconds:
                progress = min(1, (time.monotonic() - started) / left)
            else:
                progress = min(1, step / (effort * SEARCH_STEPS))
            annealer.step(progress)
            if step % _CULL_STEPS == 0 or progress == 1:
                annealer.cull()
                m_fair = float(self._measure(annealer.best[None], self._totals)[0][0])
                yield Found(
                    self.units, annealer.best, name, self.scored.search_origin, m_fair, progress
                )
            if progress == 1:
                return

    def find(self, goal: Extreme, seconds: float | None = None) -> Found:
        """The end of `search`."""
        *_, found = self.search(goal, seconds)
        return found

    def _tally(self, source: Source) -> np.ndarray:
        return tally_zones(self.score, source, self.units.zones, len(self.units))

    def _recombiner(self, stream: int) -> Recombiner:
        rng = np.random.default_rng([self._seed, stream])
        return Recombiner(self.units.edges, self.weights, self.rules.parts, self.rules.balance, rng)

    def _annealer(self, goal: Extreme) -> Annealer:
        neutral, mover, fairest = self.neutral, self._recombiner(1), goal == "fairest"
        totals = self._tally(self.scored.search_source)
        longest = np.median(neutral.cut_edges) / max(self.rules.compactness, 1e-9)
        starts = mover.rng.choice(neutral.plans[neutral.cut_edges <= longest], _STARTS)
        total = totals.sum(axis=0)
        surplus = self.score(total) - self.score(total - totals)

        def measure(plans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            m_fair, gaps = self._measure(plans, totals)
            return (m_fair if fairest else -m_fair), gaps

        hints = 0 * surplus if fairest else ratio(surplus, surplus.std())
        return Annealer(
            mover, starts, measure, hints, float(longest), _FAIREST_HEAT if fairest else 1
        )

    def _measure(self, plans: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each plan's m_fair, and its districts' gaps."""
        parts, size = self.rules.parts, plans.size
        districts = (plans.T + parts * np.arange(len(plans))).ravel()
        members = sparse.csc_array(
            (np.ones(size), districts, np.arange(0, size + 1, len(plans))),
            shape=(len(plans) * parts, len(totals)),
        )
        by_district = (members @ totals.reshape(len(totals), -1)).reshape(
            len(plans), parts, *totals.shape[1:]
        )
        # A search on a run sees fewer pixels than its plan is scored on.
        seen = count_of(by_district[0]).sum() / self.pixels.sum()
        eligible = self.score.eligible(by_district, seen * MIN_SUPPORT)
        weights = ratio(eligible, eligible.sum(axis=1, keepdims=True))
        fairness = Fairness(self.score, np.ones((1, parts)), weights)
        gaps = fairness.gaps(by_district)
        return fairness.average(np.abs(gaps))[:, 0], gaps
