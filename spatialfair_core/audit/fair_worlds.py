"""Fair worlds: maps whose errors and classes clump like the real ones, but favour no place."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.audit.clumping import measure_clumping
from spatialfair_core.audit.crowding import Crowding
from spatialfair_core.audit.quilts import Quilts
from spatialfair_core.data.sources import Source
from spatialfair_core.data.tiles import Tiles
from spatialfair_core.geometry.atoms import Atoms, overlay
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.class_mix import ClassMix
from spatialfair_core.metrics.class_scores import TRUE
from spatialfair_core.metrics.metric import SUMS, Metric, count_of, weight_of
from spatialfair_core.metrics.totals import tally_zones

TILES = 9000

_CLASS_BLENDS = 3
_WIDEST_CLASS_PATCH = 1 / 5  # of the map's side; a wider pattern is the lie of the land


@dataclass(frozen=True, eq=False)
class Draws:
    """The partitions' scores in every fair world.

    (worlds, partitions) figures, with the whole map as the last partition. `deviations` are scores
    less the real map's overall score. `same_classes` is the part of them that the class mix does
    not explain, and `unlifted` the part that is not `FairWorlds.lift`. In `any_classes`, the lift
    is that of classes which fall by chance. `trials` are the independent trials behind each score,
    0 where it is not defined, and `real_trials` the real map's.
    """

    deviations: np.ndarray
    same_classes: np.ndarray
    unlifted: np.ndarray
    any_classes: np.ndarray
    trials: np.ndarray
    real_trials: np.ndarray


class FairWorlds:
    """Quilts of one map. Arrays by tile hold only the tiles with pixels, which are `present`.

    `residuals` is how far each tile pulls the overall score down.
    """

    def __init__(self, source: Source, score: Metric, seed: int = 0) -> None:
        self.seed, rng = seed, np.random.default_rng(seed)
        self.frame, self.score, self.tiles = source.frame, score, Tiles.covering(source, TILES)
        totals = tally_zones(score, source, self.tiles.zones, len(self.tiles))
        self.present: np.ndarray = (count_of(totals) > 0).reshape(self.tiles.shape)
        self.totals, whole = totals[self.present.ravel()], totals.sum(axis=0)
        self.overall, self.family = float(score(whole)), score.family(whole)
        self.mix, self._places = ClassMix.of(score, source), self.tiles.last_in_each(source)

        self.residuals = -np.tensordot(self.totals[:, :SUMS], score.gradient(whole))
        self.crowding = Crowding.measure(score, self.totals, self.present, self._places.fields)
        clumping = measure_clumping(self.residuals[None], self.present)
        self.quilts = Quilts(self.present, [clumping, self.crowding.clumping], rng)
        self._class_quilts = None
        if self.mix and score.varies_with_classes:
            classes = measure_clumping(_class_residuals(self.totals[:, TRUE], rng), self.present)
            if self.quilts.reach < classes.reach <= _WIDEST_CLASS_PATCH * len(self.totals) ** 0.5:
                self._class_quilts = Quilts(self.present, [classes], rng)

    @property
    def reach(self) -> int:
        """In pixels: up to this distance, errors are taken to clump."""
        return max(1, self.quilts.reach) * self.tiles.size

    @cached_property
    def spread(self) -> float:
        """How far chance moves the overall score, as a standard deviation."""
        return self.quilts.spread(self.residuals)

    def as_raster(self, by_tile: np.ndarray) -> np.ndarray:
        """(..., tiles with pixels) values laid out as (..., rows, columns), 0 elsewhere."""
        raster = np.zeros((*by_tile.shape[:-1], *self.present.shape), by_tile.dtype)
        raster[..., self.present] = by_tile
        return raster

    def class_mix(self, totals: np.ndarray) -> np.ndarray:
        """The gap from the overall score that the mix of classes in `totals` explains."""
        return self.mix.gap(totals) if self.mix else 0 * self.score(totals)

    def lift(self, totals: np.ndarray) -> np.ndarray:
        """The gap that the mix of classes gives even if every pixel is as likely to be wrong."""
        return self.mix.evenly_wrong.gap(totals) if self.mix else 0 * self.score(totals)

    def draw(self, partitionings: Sequence[Partitioning], totals: np.ndarray) -> Draws:
        """`totals` are the real map's."""
        atoms = overlay(partitionings, self._places.rows, self._places.cols)
        crowding = np.column_stack([self.crowding.variances, self.crowding.trials])
        chunks = [
            (self.score(each), self.class_mix(each), self.lift(each), self._trials(each, crowded))
            for each, crowded in zip(
                self.quilts.sums(self.totals, atoms), self.quilts.sums(crowding, atoms), strict=True
            )
        ]
        scores, mix, lift, trials = np.concatenate(chunks, axis=1, dtype=float)
        widening = self.quilts.widening_by_partition(atoms)
        deviations, same_classes, unlifted = (
            _widened(scores - self.overall - part, trials, widening) for part in (0, mix, lift)
        )
        any_classes = deviations
        if self._class_quilts:
            any_classes = unlifted + self._lift_by_chance(self._class_quilts, atoms)
        by_atom = [np.bincount(atoms.of_pixel, each, len(atoms)) for each in crowding.T]
        crowded = atoms.to_partitions(np.column_stack(by_atom))
        real_trials = self._trials(totals, crowded)
        return Draws(deviations, same_classes, unlifted, any_classes, trials, real_trials)

    def _trials(self, totals: np.ndarray, crowding: np.ndarray) -> np.ndarray:
        """`crowding` is (..., 2) sums over tiles. A partition too small for a tile has none."""
        usual = ratio(self.crowding.variances.sum(), self.crowding.trials.sum()) or 1
        clump = np.where(crowding[..., 1] > 0, ratio(crowding[..., 0], crowding[..., 1]), usual)
        return self.score.trials(totals, clump) * self.score.defined(totals)

    def _lift_by_chance(self, quilts: Quilts, atoms: Atoms) -> np.ndarray:
        """Where classes lie in wider patches than errors do, quilts of their own deal them."""
        shares, lifts = self.totals[:, TRUE].sum(axis=0) / weight_of(self.totals).sum(), []
        widenings = iter(quilts.widening_by_partition(atoms)[..., None])
        for chunk in quilts.sums(self.totals[:, :SUMS], atoms):
            for true in chunk[:, :, TRUE]:
                even = true.sum(axis=1, keepdims=True) * shares
                true[:] = (even + next(widenings) * (true - even)).clip(min=0)
            lifts.append(self.lift(chunk))
        return np.concatenate(lifts)


def usual_value(drawn: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The mean over worlds, each counting by its evidence."""
    return ratio((drawn * trials).sum(axis=0), trials.sum(axis=0))


def _widened(drawn: np.ndarray, trials: np.ndarray, widening: np.ndarray) -> np.ndarray:
    usual = usual_value(drawn, trials)
    return usual + (drawn - usual) * widening


def _class_residuals(true: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A few random blends of each tile's surplus of each class, which clump as the classes do."""
    surplus = true - np.outer(true.sum(axis=1), true.sum(axis=0) / true.sum())
    return rng.normal(size=(_CLASS_BLENDS, true.shape[1])) @ surplus.T
