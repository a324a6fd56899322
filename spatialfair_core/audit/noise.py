"""Is a gap real? Each score's interval and test, from what fair worlds give by chance.

All of them measure a partition against one baseline: the overall score.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.audit.chance import Chance, GapTests
from spatialfair_core.audit.fair_worlds import Draws, FairWorlds, usual_value
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.families import trials_allowing_for

_FEWEST_DRAWS = 40
_TAIL, _NORMAL_TAIL = 40, 1.755  # the mean of a standard normal's highest tenth


@dataclass(frozen=True, eq=False)
class Noise:
    """What chance means for one partitioning. Arrays are by partition, NaN where it is left out.

    `intervals` is (partitions, 2), and `overall` the interval over all its ground. `gaps` tests
    each partition against the overall score. `class_mix` is the part of each gap that the mix of
    classes explains, if there are classes, and `same_classes` tests the rest.
    """

    m_fair: Chance
    overall: tuple[float, float]
    intervals: np.ndarray
    gaps: GapTests
    class_mix: np.ndarray | None
    same_classes: GapTests

    @property
    def class_mix_gap(self) -> float | None:
        """The average gap that the class mix alone would give."""
        return None if self.class_mix is None else float(np.nanmean(np.abs(self.class_mix)))


def measure_noise(
    worlds: FairWorlds, partitionings: Sequence[Partitioning], totals: np.ndarray
) -> list[Noise]:
    """For partitionings that cover the ground of `worlds`, each with a partition to score."""
    draws, start, found = worlds.draw(partitionings, totals), 0, []
    interval = overall_interval(worlds)
    for each in partitionings:
        own = slice(start, start := start + len(each.partition_names))
        rows = np.r_[own, WHOLE]
        found.append(_judge(worlds, draws, rows, totals[rows], interval, tested=not each.searched))
    return found


def overall_interval(worlds: FairWorlds) -> tuple[float, float]:
    """The 95% interval of the score over all the ground of `worlds`."""
    whole = worlds.totals.sum(axis=0, keepdims=True)
    trials = _trials(worlds, whole, np.full((2, 1), worlds.spread))
    ((low, high),) = _intervals(worlds, whole, *trials).tolist()
    return low, high


def allowing_for_choice(noises: dict[str, Noise]) -> dict[str, Noise]:
    """Each partitioning judged as one of all these: what is right once the worst is picked out."""
    tested = [each for each in noises.values() if each.m_fair.testable]
    if len(tested) < 2:
        return noises
    highest = np.max([each.m_fair.standardised for each in tested], axis=0)
    gaps = np.max([each.gaps.extremes for each in tested], axis=0)
    same_classes = np.max([each.same_classes.extremes for each in tested], axis=0)
    return {
        name: replace(
            each,
            m_fair=each.m_fair.among(highest),
            gaps=replace(each.gaps, extremes=gaps),
            same_classes=replace(each.same_classes, extremes=same_classes),
        )
        for name, each in noises.items()
    }


@dataclass(frozen=True, eq=False)
class _Null:
    """How far each partition's score lies from the overall score in fair worlds.

    That is `usual`, an offset that small areas have even there, plus (worlds, partitions) `noise`.
    `trials` are the real map's. The last partition is the whole.
    """

    usual: np.ndarray
    noise: np.ndarray
    trials: np.ndarray

    @classmethod
    def fit(
        cls, worlds: FairWorlds, trials: np.ndarray, drawn_trials: np.ndarray, drawn: np.ndarray
    ) -> Self:
        """A world gives a partition other pixels, so its noise is rescaled to the real evidence."""
        known = (drawn_trials > 0).sum(axis=0) >= _FEWEST_DRAWS
        drawn_trials, overall = drawn_trials * known, worlds.overall
        usual = usual_value(drawn, drawn_trials)
        shape = (drawn - usual) * np.sqrt(drawn_trials)
        independent, highest = worlds.family.variance(overall), worlds.score.unit.highest
        per_trial = np.where(known, usual_value(shape**2, drawn_trials), independent)
        shape = ratio(shape, np.sqrt(usual_value(shape**2, drawn_trials > 0)))
        undrawn = drawn_trials == 0
        shape[undrawn] = np.random.default_rng(worlds.seed).normal(size=undrawn.sum())
        noise = shape * np.sqrt(ratio(per_trial * (trials > 0), trials))
        return cls(usual, (usual + noise).clip(-overall, highest - overall) - usual, trials)

    def of_gaps(self, shares: np.ndarray) -> "_Null":
        """Against each world's own overall score, of which partitions make up these shares."""
        noise = self.noise[:, :WHOLE]
        usual = self.usual[:WHOLE] - self.usual[WHOLE]
        return _Null(usual, noise - (noise @ shares)[:, None], self.trials[:WHOLE])

    @property
    def drawn(self) -> np.ndarray:
        return self.usual + self.noise

    def spreads(self, drawn: np.ndarray | None = None) -> np.ndarray:
        """(2, partitions): how far chance moves a score down and up, as standard deviations.

        F1 rises wherever one class happens to dominate, so its two sides can differ much.
        """
        ordered = np.sort(self.drawn if drawn is None else drawn, axis=0)
        down, up = -ordered[:_TAIL].mean(axis=0), ordered[-_TAIL:].mean(axis=0)
        even = ordered.std(axis=0)
        widest = even + (-self.usual / _NORMAL_TAIL).clip(min=0)
        return np.array(
            [(down / _NORMAL_TAIL).clip(even / 2, widest), (up / _NORMAL_TAIL).clip(min=even)]
        )


def _judge(
    worlds: FairWorlds,
    draws: Draws,
    rows: np.ndarray,
    totals: np.ndarray,
    interval: tuple[float, float],
    *,
    tested: bool,
) -> Noise:
    """`rows` of the draws, and their `totals`, are one partitioning's and then the whole's."""
    score, parts = worlds.score, totals[:WHOLE]
    alone, unlifted, any_classes, same_classes = (
        _Null.fit(worlds, draws.real_trials[rows], draws.trials[:, rows], each[:, rows])
        for each in (draws.deviations, draws.unlifted, draws.any_classes, draws.same_classes)
    )
    with_mix = replace(unlifted, usual=unlifted.usual + worlds.lift(totals))
    eligible, weights = score.eligible(parts), score.errors(parts)[1]
    shares, overall = weights / weights.sum(), float(score(parts.sum(axis=0)))
    gaps, mix = score(totals) - overall, worlds.class_mix(totals)

    def average_gap(own: _Null) -> np.ndarray:
        return np.abs(own.of_gaps(shares).drawn[:, eligible]).mean(axis=1)

    def trials(own: _Null) -> np.ndarray:
        spreads = np.maximum(own.spreads(), same_classes.noise.std(axis=0))
        return _trials(worlds, totals, spreads, own.trials)

    def tests(observed: np.ndarray, own: _Null) -> GapTests:
        evidence = np.where(observed < 0, *trials(own))
        least = np.maximum(
            worlds.family.p_value(observed, overall, evidence),
            # Seams smooth away the long tail of a partition with only a few clumps.
            (eligible.sum() * worlds.family.tail(observed, overall, evidence)).clip(max=1),
        )
        observed, relative = observed[:WHOLE], own.of_gaps(shares)
        included = eligible & ~np.isnan(observed)
        # The real map is one more world, so that it is standardised just as they are.
        drawn = included * np.vstack([np.nan_to_num(observed), relative.drawn])
        spreads = np.where(drawn < 0, *relative.spreads(drawn))
        real, *fair = ratio(drawn, spreads)
        statistics = np.where(included & tested, score.unit.sign * real, np.nan)
        return GapTests(statistics, np.abs(fair).max(axis=1), least[:WHOLE])

    simulated = np.array([average_gap(alone), average_gap(with_mix)])
    intervals = _intervals(worlds, totals, *trials(any_classes))
    rest = gaps - mix if worlds.mix and not score.classes_count_equally else gaps * np.nan
    return Noise(
        Chance(float(np.abs(gaps[:WHOLE][eligible]).mean()), simulated, tested),
        interval,
        np.where(eligible[:, None], intervals[:WHOLE], np.nan),
        tests(_firm_gaps(worlds, totals, overall), any_classes),
        np.where(eligible, mix[:WHOLE], np.nan) if worlds.mix else None,
        tests(rest, same_classes),
    )


def _firm_gaps(worlds: FairWorlds, totals: np.ndarray, overall: float) -> np.ndarray:
    """The part of each gap that holds both with and without the scarce classes."""
    ample = worlds.score.firm(totals)
    versions = [worlds.score(totals) - overall, ample - overall]
    if worlds.score.classes_count_equally:
        versions.append(ample - ample[WHOLE])
    return np.clip(0, np.min(versions, axis=0), np.max(versions, axis=0))


def _intervals(
    worlds: FairWorlds, totals: np.ndarray, downward: np.ndarray, upward: np.ndarray
) -> np.ndarray:
    """(partitions, 2). The truth lies below a score that chance has moved up, and the reverse."""
    versions = worlds.score(totals), worlds.score.firm(totals)
    low, _ = worlds.family.interval(np.fmin(*versions), upward)
    _, high = worlds.family.interval(np.fmax(*versions), downward)
    return np.column_stack([low, high])


def _trials(
    worlds: FairWorlds, totals: np.ndarray, spread: np.ndarray, crowded: np.ndarray | float = np.inf
) -> np.ndarray:
    """(2, partitions): the independent trials that would stray as far down, and as far up.

    They are never more than there are or, with fields, than the `crowded` ones. Nor do they rule
    out a few unseen fields.
    """
    most = worlds.score.trials(totals)
    if size := worlds.crowding.field_size:
        fields = (worlds.score.errors(totals)[1] / size).clip(min=1)
        unseen = trials_allowing_for(fields, worlds.score(totals))
        most = np.minimum(np.minimum(most, crowded), unseen)
    alike = ratio(worlds.family.variance(worlds.overall), spread**2)
    return np.where(alike * spread > 0, np.minimum(alike, most), most)
