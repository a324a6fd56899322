"""Simulated fair worlds: maps whose errors clump like the real ones, but favour no place.

A world is a quilt of square patches, each copied from a random spot on the real map. The seams cut
some correlation, so a world's deviations are widened to the variance that the real map implies.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from spatialfair_core.audit.clumping import Clumping, measure_clumping
from spatialfair_core.audit.counts import count_zones
from spatialfair_core.audit.scores import Score, ratio
from spatialfair_core.audit.tiles import Tiles
from spatialfair_core.partitionings.atoms import overlay
from spatialfair_core.partitionings.partitioning import Partitioning
from spatialfair_core.scenes.class_maps import ClassMap

WORLDS = 399
TILES = 9000

_CHUNK = 21
_PATCHING_ROUNDS = 3


class FairWorlds:
    """`sources[w, t]` is the tile that world w copies to tile t; both count tiles with pixels.

    `widening[w]` multiplies that world's deviations. It varies between worlds by as much as the
    real map's variance is uncertain.
    """

    def __init__(self, labels: ClassMap, prediction: ClassMap, score: Score, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        self.labels, self.tiles = labels, Tiles.covering(labels, TILES)
        counts = count_zones(self.tiles.zones, len(self.tiles), labels, prediction)
        self.present: np.ndarray = (counts.sum(axis=(1, 2)) > 0).reshape(self.tiles.shape)
        self._counts = counts[self.present.ravel()].astype(np.float32)
        self._pixels = [each[self.present.ravel()] for each in self.tiles.one_pixel_each(labels)]

        self.errors, self.trials = score.errors(counts[self.present.ravel()])
        self.residuals = self.errors - ratio(self.errors.sum(), self.trials.sum()) * self.trials
        self.clumping = measure_clumping(self.as_raster(self.residuals), self.present)
        self.sources = _quilt(self.present, max(1, self.clumping.reach), rng)
        self.widening = _widening(self.clumping, self.residuals[self.sources], rng)

    @property
    def reach(self) -> int:
        """In pixels: up to this distance, errors are taken to clump."""
        return max(1, self.clumping.reach) * self.tiles.size

    def as_raster(self, by_tile: np.ndarray) -> np.ndarray:
        """(..., tiles with pixels) values laid out as (..., rows, columns), 0 elsewhere."""
        raster = np.zeros((*by_tile.shape[:-1], *self.present.shape), by_tile.dtype)
        raster[..., self.present] = by_tile
        return raster

    def counts(self, partitionings: Sequence[Partitioning]) -> Iterator[np.ndarray]:
        """(worlds, partitions, 3, classes) counts, a few worlds at a time."""
        atoms = overlay(partitionings, *self._pixels)
        order, members = np.argsort(atoms.of_pixel), atoms.members.astype(np.float32)
        sizes = np.bincount(atoms.of_pixel, minlength=len(atoms))
        flat = self._counts.reshape(len(self._counts), -1)
        for start in range(0, WORLDS, _CHUNK):
            sources = self.sources[start : start + _CHUNK, order]
            starts = np.r_[0, np.tile(sizes, len(sources)).cumsum()].astype(np.int32)
            picks = sparse.csr_array(
                (np.ones(sources.size, np.float32), sources.ravel(), starts),
                shape=(len(starts) - 1, len(flat)),
            )
            by_atom = (picks @ flat).reshape(len(sources), len(atoms), -1)
            summed = np.stack([members @ world for world in by_atom])
            yield summed.reshape(len(sources), -1, *self._counts.shape[1:])


def _quilt(present: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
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


def _widening(clumping: Clumping, residuals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if not clumping.reach:
        return np.ones(WORLDS)
    kept = residuals.sum(axis=1).var() / residuals.shape[1]
    doubt = clumping.degrees_of_freedom / rng.chisquare(clumping.degrees_of_freedom, WORLDS)
    return np.sqrt(max(1, ratio(clumping.variance, kept)) * doubt)
