"""Simulated annealing on a small population of plans."""

from collections.abc import Callable

import numpy as np

from spatialfair_core.districts.recombination import Recombiner

POPULATION = 4

_HOT, _COLD = 0.4, 0.03  # temperatures, as shares of the starting plans' spread
_STAY, _FOLLOW = 0.5, 4.0
_SMALL_MOVES = 5
_LEAN = 3.0

Measure = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Annealer:
    """A search by simulated annealing.

    Lowers `measure`, which gives each plan's energy, and each of its districts' gaps. `hints` says
    how much better than usual each unit is served, in standard deviations. Moves lean towards
    sorting the good from the bad by it; with hints of 0 they are blind. `longest` limits the
    borders, in cut edges, and `heat` scales the temperature.
    """

    def __init__(
        self,
        mover: Recombiner,
        starts: np.ndarray,
        measure: Measure,
        hints: np.ndarray,
        longest: float,
        heat: float,
    ) -> None:
        self._mover, self._measure, self._hints, self._longest = mover, measure, hints, longest
        self._rng = mover.rng
        energies, gaps = measure(starts)
        self._spread = heat * energies.std() + 1e-12
        chosen = np.resize(np.argsort(energies), POPULATION)
        self._plans, self._energies, self._gaps = starts[chosen], energies[chosen], gaps[chosen]
        self.best, self._lowest = self._plans[0].copy(), self._energies[0]

    def step(self, progress: float) -> None:
        """One large move for each plan, then a few small ones."""
        temperature = self._spread * _HOT * (_COLD / _HOT) ** progress
        self._consider(*self._redraw_two_districts(), temperature)
        for _ in range(_SMALL_MOVES):
            self._consider(*self._move_one_unit(), temperature)

    def cull(self) -> None:
        """The worst quarter of the plans become copies of the best."""
        order = np.argsort(self._energies)
        for each in (self._plans, self._energies, self._gaps):
            each[order[-POPULATION // 4 :]] = each[order[: POPULATION // 4]]

    def _redraw_two_districts(self) -> tuple[np.ndarray, np.ndarray]:
        """The cut tends to follow the present border, or the line between good and bad units."""
        mover, plans = self._mover, self._plans
        pairs = mover.neighbouring_pairs(plans)
        merged = (plans == pairs[:, :1]) | (plans == pairs[:, 1:])
        level = merged @ self._hints / merged.sum(axis=1) + self._rng.normal(0, 0.3, POPULATION)
        contour = np.abs(np.subtract(*mover.ends(np.tanh(2 * (self._hints - level[:, None])))))
        stay, follow = self._rng.random((2, POPULATION, 1))
        surcharge = _STAY * stay * np.not_equal(*mover.ends(plans)) + _FOLLOW * follow * contour
        return mover.recombine(plans, pairs, surcharge)

    def _move_one_unit(self) -> tuple[np.ndarray, np.ndarray]:
        """Across a border: good units tend to join districts that are above average."""
        mover, plans, each = self._mover, self._plans, np.arange(POPULATION)
        plan, edge = np.nonzero(np.not_equal(*mover.ends(plans)))
        plan = np.tile(plan, 2)  # either end of a cut edge may cross it
        unit, neighbour = np.hstack([mover.edges[edge].T, mover.edges[edge].T[::-1]])
        old, new = plans[plan, unit], plans[plan, neighbour]
        sizes, (low, high) = mover.sizes(plans), mover.bounds
        balanced = (sizes[plan, old] - mover.weights[unit] >= low) & (
            sizes[plan, new] + mover.weights[unit] <= high
        )
        sides = np.sign(self._gaps)
        gain = (sides[plan, new] - sides[plan, old]) * self._hints[unit]
        appeal = np.where(
            balanced, np.tanh(gain) * _LEAN + self._rng.gumbel(size=len(plan)), -np.inf
        )
        chosen = np.lexsort([appeal, plan])[np.bincount(plan).cumsum() - 1]
        proposed = plans.copy()
        proposed[each, unit[chosen]] = new[chosen]
        return balanced[chosen] & mover.connected(proposed, old[chosen]), proposed

    def _consider(self, valid: np.ndarray, proposed: np.ndarray, temperature: float) -> None:
        energies, gaps = self._measure(proposed)
        accepted = energies - self._energies < temperature * self._rng.exponential(size=POPULATION)
        accepted &= valid & (self._mover.cut_edges(proposed) <= self._longest)
        for kept, new in ((self._plans, proposed), (self._energies, energies), (self._gaps, gaps)):
            kept[accepted] = new[accepted]
        leader = self._energies.argmin()
        if self._energies[leader] < self._lowest:
            self.best, self._lowest = self._plans[leader].copy(), self._energies[leader]
