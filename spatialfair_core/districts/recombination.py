"""Recombination (DeFord, Duchin and Solomon, 2021), on many plans at once.

Merge two neighbouring districts, draw a random spanning tree, and cut an edge that leaves both
parts in balance. The trees of all plans form one forest, so each step is a few calls to SciPy.
Plans are (plans, units) arrays of district numbers.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from spatialfair_core.errors import InputError

Bounds = tuple[float, float]

_SEEDING_ROUNDS = 8
_TREES_PER_SPLIT = 12


@dataclass(frozen=True, eq=False)
class Recombiner:
    """The moves of recombination, on a graph of units.

    `edges` is (n, 2), sorted, and `weights` are the units' in the balance.
    """

    edges: np.ndarray
    weights: np.ndarray
    parts: int
    balance: float
    rng: np.random.Generator

    @property
    def bounds(self) -> Bounds:
        ideal = self.weights.sum() / self.parts
        return ideal * (1 - self.balance), ideal * (1 + self.balance)

    def seed_plans(self, count: int) -> np.ndarray:
        """Balanced plans, made by cutting off one district after another."""
        low, high = self.bounds
        for _ in range(_SEEDING_ROUNDS if self.weights.max() <= high else 0):
            plans = np.zeros((count, len(self.weights)), np.int8)
            for left in range(self.parts - 1, 0, -1):
                # What is left keeps some slack, or the last districts would have none.
                slack = (high - low) / 2 * left**0.5
                rest = ((low + high) / 2 * left - slack, (low + high) / 2 * left + slack)
                waiting = np.arange(len(plans))
                for _ in range(_TREES_PER_SPLIT):
                    done, piece = self.split(plans[waiting] == 0, (low, high), rest)
                    plans[waiting] += piece * np.int8(left)
                    if not len(waiting := waiting[~done]):
                        break
                if not len(survivors := np.delete(plans, waiting, axis=0)):
                    break
                plans = np.resize(survivors, plans.shape)
            else:
                return plans
        raise InputError(
            f"No {self.parts} connected districts within {self.balance:.0%} of equal size were "
            f"found: the largest unit alone is {self.weights.max() / (low + high) * 2:.0%} of a "
            "district. Loosen the balance, ask for fewer districts, or use smaller units."
        )

    def neighbouring_pairs(self, plans: np.ndarray) -> np.ndarray:
        """(plans, 2): for each, two districts that touch, drawn evenly among such pairs."""
        first, second = self.ends(plans)
        plan, edge = np.nonzero(first != second)
        sides = first[plan, edge], second[plan, edge]
        touching = np.zeros((len(plans), self.parts, self.parts), bool)
        touching[plan, np.minimum(*sides), np.maximum(*sides)] = True
        lottery = (touching * self.rng.uniform(1, 2, touching.shape)).reshape(len(plans), -1)
        return np.column_stack(np.divmod(lottery.argmax(axis=1), self.parts)).astype(np.int8)

    def recombine(
        self, plans: np.ndarray, pairs: np.ndarray, surcharge: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """One tree for each plan. Returns which had a balanced cut, and the plans after it."""
        first, second = pairs[:, :1], pairs[:, 1:]
        merged = (plans == first) | (plans == second)
        done, piece = self.split(merged, self.bounds, self.bounds, surcharge)
        return done, np.where(merged & done[:, None], np.where(piece, first, second), plans)

    def ends(self, by_unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values at both ends of each edge."""
        return by_unit.take(self.edges[:, 0], axis=-1), by_unit.take(self.edges[:, 1], axis=-1)

    def cut_edges(self, plans: np.ndarray) -> np.ndarray:
        """The length of each plan's borders."""
        return np.count_nonzero(np.not_equal(*self.ends(plans)), axis=-1)

    def split(
        self, regions: np.ndarray, piece: Bounds, rest: Bounds, surcharge: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cut a piece off each (regions, units) mask. Returns where that worked, and the pieces.

        Trees avoid edges with a `surcharge`, (regions, edges), so cuts tend to run across those.
        """
        region, unit = np.divmod(np.flatnonzero(regions), regions.shape[1])
        roots = np.searchsorted(region, np.arange(len(regions)))
        ancestors = [self._spanning_forest(regions, roots, surcharge)]
        top = len(unit)  # one more node, above every root

        # Each round doubles the depth of the subtrees that have been summed.
        below = np.r_[self.weights[unit], 0.0]
        while ancestors[-1].min() < top:
            below += np.bincount(ancestors[-1], below, top + 1)
            ancestors.append(ancestors[-1][ancestors[-1]])
        below, above = below[:top], below[roots][region] - below[:top]
        as_piece = _within(below, piece) & _within(above, rest)
        as_rest = _within(above, piece) & _within(below, rest)

        cuts = self.rng.permutation(np.flatnonzero(as_piece | as_rest))
        done, firsts = np.unique(region[cuts], return_index=True)
        cuts = cuts[firsts]
        in_subtree = np.zeros(top + 1, bool)
        in_subtree[cuts] = True
        for each in ancestors[:-1]:
            in_subtree |= in_subtree[each]
        worked, inverted = np.zeros((2, len(regions)), bool)
        worked[done], inverted[done] = True, ~as_piece[cuts]
        pieces = np.zeros(regions.shape, bool)
        pieces[region, unit] = in_subtree[:top] ^ inverted[region]
        return worked, pieces

    def connected(self, plans: np.ndarray, districts: np.ndarray) -> np.ndarray:
        """Whether one district of each plan is in one piece."""
        regions = plans == districts[:, None]
        graph = self._graph(regions, np.empty(0, int))[0]
        labels = csgraph.connected_components(graph, directed=False)[1]
        firsts = np.unique(labels[:-1], return_index=True)[1]
        return np.bincount(np.nonzero(regions)[0][firsts], minlength=len(plans)) == 1

    def sizes(self, plans: np.ndarray) -> np.ndarray:
        """(plans, districts) weights."""
        districts = (plans + self.parts * np.arange(len(plans))[:, None]).ravel()
        return np.bincount(districts, np.tile(self.weights, len(plans))).reshape(len(plans), -1)

    def _spanning_forest(
        self, regions: np.ndarray, roots: np.ndarray, surcharge: np.ndarray | None
    ) -> np.ndarray:
        """Each node's parent."""
        graph, inside = self._graph(regions, roots)
        graph.data[: len(inside)] += self.rng.random(len(inside))
        if surcharge is not None:
            graph.data[: len(inside)] += surcharge.ravel()[inside]
        forest, top = csgraph.minimum_spanning_tree(graph, overwrite=True), graph.shape[0] - 1
        parents = csgraph.breadth_first_order(forest, top, directed=False)[1].astype(np.intp)
        parents[top] = top
        return parents

    def _graph(self, regions: np.ndarray, roots: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """Nodes are the masks' true cells, then one that is joined to `roots`.

        Also returns where its edges lie in a flat (regions, edges) array.
        """
        nodes = regions.cumsum(dtype=np.int32) - 1
        top = int(nodes[-1]) + 1
        inside = np.flatnonzero(np.logical_and(*self.ends(regions)))
        region, edge = np.divmod(inside, len(self.edges))
        tails, heads = (nodes[region * regions.shape[1] + ends[edge]] for ends in self.edges.T)
        heads = np.concatenate([heads, roots], dtype=np.int32)
        degrees = np.bincount(tails + 1, minlength=top + 2)
        degrees[-1] = len(roots)
        entries = np.ones(len(heads)), heads, degrees.cumsum(dtype=np.int32)
        return sparse.csr_array(entries, shape=(top + 1, top + 1)), inside


def _within(values: np.ndarray, bounds: Bounds) -> np.ndarray:
    return (values >= bounds[0]) & (values <= bounds[1])
