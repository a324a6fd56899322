"""Regions that are served significantly worse, found with no borders at all.

Square windows of many sizes slide over the map, after Sacharidis et al., "Auditing for Spatial
Fairness" (2023). The worst window must beat the worst window of nearly every fair world, which
corrects for the many that were tried.
"""

from dataclasses import dataclass

import numpy as np
import shapely

from spatialfair_core.audit.fair_worlds import WORLDS, FairWorlds
from spatialfair_core.audit.fairness import MIN_PARTITION_PIXELS
from spatialfair_core.audit.noise import LEVEL, p_values
from spatialfair_core.audit.scores import ratio

_SIZE_RATIO = 1.35
_MOST_WINDOWS = 20
_SMALLEST_SIDE = 4


@dataclass(frozen=True)
class HotSpot:
    """`outline` is in pixel space."""

    outline: shapely.Geometry
    p_value: float


def find_hot_spots(worlds: FairWorlds) -> list[HotSpot]:
    """The most significant first. Windows that touch are joined."""
    trials, errors = worlds.as_raster(worlds.trials), worlds.as_raster(worlds.errors)
    sides = _sides(worlds)
    if not sides:
        return []
    scales = [_scale(trials, side) for side in sides]
    worst = np.concatenate(
        [
            _worst_by_size(worlds, chunk, sides, scales)
            for chunk in np.array_split(np.arange(WORLDS), WORLDS // 20)
        ]
    )
    # Clumping inflates sizes unequally, so each is measured against its own fair worlds.
    usual, spread = worst.mean(axis=0), worst.std(axis=0) + 1e-9
    fair_extremes = ((worst - usual) / spread).max(axis=1)

    windows: list[HotSpot] = []
    unexplained = np.ones(trials.shape, bool)
    while len(windows) < _MOST_WINDOWS:
        rate = ratio(errors[unexplained].sum(), trials[unexplained].sum())
        summed = _integral((errors - rate * trials) * unexplained)
        excesses = [_window_sums(summed, s) * scale for s, scale in zip(sides, scales, strict=True)]
        peaks = np.array([each.max() for each in excesses])
        p_by_size = p_values((peaks - usual) / spread, fair_extremes)
        if p_by_size.min() > LEVEL or peaks.max() <= 0:
            break
        size = int(np.where(p_by_size <= LEVEL, peaks, -np.inf).argmax())
        corner = np.unravel_index(excesses[size].argmax(), excesses[size].shape)
        (top, left), side = np.multiply(corner, _stride(sides[size])), sides[size]
        unexplained[top : top + side, left : left + side] = False
        windows.append(HotSpot(_outline(worlds, top, left, side), float(p_by_size.min())))

    joined = shapely.get_parts(shapely.union_all([each.outline for each in windows]))
    firsts = [next(i for i, w in enumerate(windows) if w.outline.within(part)) for part in joined]
    return [HotSpot(joined[at], windows[firsts[at]].p_value) for at in np.argsort(firsts)]


def _sides(worlds: FairWorlds) -> list[int]:
    """From the reach of the clumps up to half of the ground, in tiles."""
    smallest = max(_SMALLEST_SIDE, worlds.clumping.reach)
    largest = min(*worlds.present.shape, np.sqrt(worlds.present.sum() / 2))
    sides = np.unique((smallest * _SIZE_RATIO ** np.arange(30)).round().astype(int))
    return sides[sides <= largest].tolist()


def _scale(trials: np.ndarray, side: int) -> np.ndarray:
    """Turns a window's excess errors into its score statistic, the likelihood ratio's twin."""
    inside = _window_sums(_integral(trials), side)
    usable = (inside >= max(MIN_PARTITION_PIXELS, inside.max() / 5)) & (inside <= trials.sum() / 2)
    return (usable / np.sqrt((inside * (1 - inside / trials.sum())).clip(min=1))).astype(np.float32)


def _worst_by_size(
    worlds: FairWorlds, chunk: np.ndarray, sides: list[int], scales: list[np.ndarray]
) -> np.ndarray:
    residuals = worlds.residuals.astype(np.float32)[worlds.sources[chunk]]
    residuals -= residuals.mean(axis=1, keepdims=True)
    # A tile at the coast holds fewer pixels than the one that was copied to it, and varies less.
    residuals *= np.sqrt(worlds.trials / worlds.trials.mean())
    summed = _integral(worlds.as_raster(residuals))
    peaks = [
        (_window_sums(summed, s) * scale).max(axis=(1, 2))
        for s, scale in zip(sides, scales, strict=True)
    ]
    return np.stack(peaks, axis=1) * worlds.widening[chunk, None]


def _integral(raster: np.ndarray) -> np.ndarray:
    padding = [(0, 0)] * (raster.ndim - 2) + [(1, 0), (1, 0)]
    return np.pad(raster.cumsum(axis=-1).cumsum(axis=-2), padding)


def _window_sums(integral: np.ndarray, side: int) -> np.ndarray:
    near, far = slice(None, -side, _stride(side)), slice(side, None, _stride(side))
    rows = integral[..., far, :] - integral[..., near, :]
    return rows[..., far] - rows[..., near]


def _stride(side: int) -> int:
    return max(1, side // 8)


def _outline(worlds: FairWorlds, top: int, left: int, side: int) -> shapely.Geometry:
    tiles = worlds.tiles
    x, y = tiles.left + left * tiles.size, tiles.top + top * tiles.size
    box = shapely.box(x, y, x + side * tiles.size, y + side * tiles.size)
    return box.intersection(worlds.labels.frame.outline)
