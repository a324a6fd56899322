"""District plans beside GerryChain, on the same graph.

python -m benchmarks.districts --data FOLDER
"""

import time
import warnings
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
from gerrychain import Graph, MarkovChain, Partition, updaters
from gerrychain.optimization import SingleMetricOptimizer
from gerrychain.proposals import recom
from scipy import stats

import spatialfair_core as sf
from benchmarks.harness import base_map, data_folder, print_table, timed
from spatialfair_core.choices import Extreme
from spatialfair_core.metrics.totals import tally_zones

SECONDS = 5
SEEDS = (0, 1, 2)
THEIR_PLANS, OUR_PLANS = 4000, 20_000
THINNING = 20


class Peer:
    """GerryChain on our graph, starting from one of our neutral plans."""

    def __init__(self, ours: sf.Gerrymander) -> None:
        scored, graph = ours.scored, nx.Graph()
        graph.add_nodes_from((unit, {"pixels": int(n)}) for unit, n in enumerate(ours.pixels))
        graph.add_edges_from(ours.units.edges.tolist())
        self._ours, units = ours, ours.units
        self._counts = tally_zones(ours.score, scored.source, units.zones, len(units))
        tallies: dict[str, Any] = {
            "population": updaters.Tally("pixels"),
            "cut_edges": updaters.cut_edges,
        }
        plan = dict(enumerate(ours.neutral.plans[-1].tolist()))
        self._start = Partition(Graph.from_networkx(graph), plan, tallies)
        ideal = ours.pixels.sum() / ours.rules.parts
        self._propose = partial(
            recom, pop_col="pixels", pop_target=ideal, epsilon=ours.rules.balance
        )

    def cut_edges(self) -> np.ndarray:
        chain = MarkovChain(
            self._propose, initial_partition=self._start, total_steps=THEIR_PLANS, rng=0
        )
        return np.array([len(plan["cut_edges"]) for plan in chain])

    def extreme(self, goal: Extreme, seed: int) -> float:
        """The better of its two optimisers, each given the whole time."""
        found = []
        for annealing in (False, True):
            optimiser = SingleMetricOptimizer(
                self._propose, [], self._start, self._m_fair, goal == "unfairest", rng=seed
            )
            steps = (
                optimiser.simulated_annealing(10**6, lambda step: min(1, step / 500), 5000)
                if annealing
                else optimiser.short_bursts(5, 10**6)
            )
            deadline = time.perf_counter() + SECONDS
            next(plan for plan in steps if time.perf_counter() > deadline)
            found.append(optimiser.best_score or 0)
        return max(found) if goal == "unfairest" else min(found)

    def _m_fair(self, plan: Any) -> float:
        counts = np.stack([self._counts[list(units)].sum(axis=0) for units in plan.parts.values()])
        return float(np.abs(self._ours.score(counts) - self._ours.score(counts.sum(axis=0))).mean())


def main() -> None:
    warnings.simplefilter("ignore")  # GerryChain warns of every slow split
    data, rates, extremes = data_folder(__doc__), [], []
    for name in ["raleigh", *(["crops"] if data else [])]:
        scored = base_map(name, data)
        ours = sf.Gerrymander(scored)
        peer, median = Peer(ours), np.median(ours.neutral.m_fair)
        ensemble, our_seconds = timed(partial(ours.draw_neutral, OUR_PLANS))
        their_cuts, their_seconds = timed(peer.cut_edges)
        our_rate, their_rate = OUR_PLANS / our_seconds, THEIR_PLANS / their_seconds
        cuts = [
            f"{each.mean():.1f} ± {each.std():.1f}" for each in (ensemble.cut_edges, their_cuts)
        ]
        distance = stats.ks_2samp(ensemble.cut_edges, their_cuts[::THINNING])
        speeds = [f"{our_rate:,.0f}", f"{their_rate:,.0f}", f"{our_rate / their_rate:.1f}"]
        rates.append([name, *speeds, *cuts, f"{distance.statistic:.2f}"])

        for goal in ("unfairest", "fairest"):
            # Our time includes drawing the neutral plans that the search starts from.
            own = [sf.Gerrymander(scored, seed=seed).find(goal, SECONDS).m_fair for seed in SEEDS]
            ratios = np.array(own) / median
            spread = f"{ratios.mean():.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
            extremes.append([name, goal, spread, f"{peer.extreme(goal, 0) / median:.2f}"])
    print_table(
        [
            "Scene",
            "Our plans/s",
            "GerryChain's",
            "Ratio",
            "Our cut edges",
            "GerryChain's",
            "KS distance",
        ],
        rates,
    )
    print_table(
        ["Scene", f"Goal, in {SECONDS} s", "Ours ÷ neutral median", "GerryChain's"], extremes
    )


if __name__ == "__main__":
    main()
