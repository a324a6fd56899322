"""Quilts: maps made of square patches, each copied from a random spot on the real map."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse, special

from spatialfair_core.arrays import ratio
from spatialfair_core.audit.clumping import Clumping
from spatialfair_core.geometry.atoms import Atoms

WORLDS = 399

_CHUNK = 21  # divides WORLDS
_PATCHING_ROUNDS = 3


class Quilts:
    """One quilt for each world, with patches as wide as the widest of `clumpings` reaches.

    `sources[w, t]` is the tile that world w copies to tile t; both count the tiles that are
    `present`. Seams cut some correlation, so `widening[w]` multiplies that world's deviations. It
    varies between worlds by as much as the real map's variance is uncertain.
    """

    def __init__(
        self, present: np.ndarray, clumpings: Sequence[Clumping], rng: np.random.Generator
    ) -> None:
        widest = max(clumpings, key=lambda each: each.reach)
        self.reach, self._filled = widest.reach, float(present.mean())
        self.sources = _sources(present, max(1, self.reach), rng)
        self._cut, self._freedom, self.widening = 1.0, np.inf, np.ones(WORLDS)
        if self.reach:
            cuts = (ratio(each.variance, self._variance(each.residuals)) for each in clumpings)
            self._cut = max(1, *cuts)
            self._freedom = min(each.degrees_of_freedom for each in clumpings)
            doubt = self._freedom / rng.chisquare(self._freedom, WORLDS)
            self.widening = np.sqrt(self._cut * doubt)

    def spread(self, residuals: np.ndarray) -> float:
        """The standard deviation of a sum over all tiles, widened as Student's t is."""
        # A whole map has no larger one to be measured against, so less is known of its variance.
        doubt = special.stdtrit(max(2, self._freedom / 2), 0.975) / special.ndtri(0.975)
        return float(doubt * np.sqrt(self._cut * self._variance(residuals[None]) * len(residuals)))

    def widening_by_partition(self, atoms: Atoms) -> np.ndarray:
        """(worlds, partitions). Few seams run through a partition that is smaller than a patch."""
        tiles = atoms.to_partitions(np.bincount(atoms.of_pixel, minlength=len(atoms)))
        side = np.sqrt(tiles / self._filled)
        return self.widening[:, None] ** ratio(side, side + self._filled * self.reach / 2)

    def _variance(self, residuals: np.ndarray) -> float:
        """What one tile adds to the variance of a quilt's sum of (layers, tiles) residuals."""
        variances = [layer.take(self.sources).sum(axis=1).var() for layer in residuals]
        return float(sum(variances) / residuals.shape[1])

    def sums(self, by_tile: np.ndarray, atoms: Atoms) -> Iterator[np.ndarray]:
        """(tiles, ...) values summed into (worlds, partitions, ...), a few worlds at a time."""
        order, chunks = np.argsort(atoms.of_pixel), np.split(self.sources, WORLDS // _CHUNK)
        single = replace(atoms, members=atoms.members.astype(np.float32))
        sizes = np.bincount(atoms.of_pixel, minlength=len(atoms))
        starts = np.r_[0, np.tile(sizes, _CHUNK).cumsum()].astype(np.int32)
        ones, shape = np.ones(chunks[0].size, np.float32), (_CHUNK * len(atoms), len(by_tile))
        flat = by_tile.reshape(len(by_tile), -1).astype(np.float32)
        for sources in chunks:
            picks = sparse.csr_array((ones, sources.take(order, axis=1).ravel(), starts), shape)
            by_atom = (picks @ flat).reshape(_CHUNK, len(atoms), *by_tile.shape[1:])
            yield single.to_partitions(by_atom.swapaxes(0, 1)).swapaxes(0, 1).copy()


def _sources(present: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    rows, cols = np.nonzero(present)
    sources = rng.integers(len(rows), size=(WORLDS, len(rows)), dtype=np.int32)
    if side == 1:
        return sources
    # Tiled twice over, so that a patch which runs off one edge goes on from the other.
    numbers = np.tile(
        np.where(present, present.cumsum().reshape(present.shape) - 1, -1), (2, 2)
    ).astype(np.int32)
    stride = 2 * present.shape[1]
    side = min(side, *present.shape)
    for world in np.array_split(sources, WORLDS // _CHUNK):
        (down, inner_row), (across, inner_col) = (
            np.divmod(each + rng.integers(side), side) for each in (rows, cols)
        )
        patch, inner = down * (across.max() + 1) + across, inner_row * stride + inner_col
        # Where a patch has a hole, the one beneath it shows.
        for _ in range(1 if present.all() else _PATCHING_ROUNDS):
            corners = [rng.integers(n, size=(len(world), patch.max() + 1)) for n in present.shape]
            copied = numbers.ravel()[(corners[0] * stride + corners[1])[:, patch] + inner]
            np.copyto(world, copied, where=copied >= 0)
    return sources
