"""Regions that are served significantly worse, found with no borders at all.

Square windows of many sizes slide over the map, after Sacharidis et al., "Auditing for Spatial
Fairness" (2023). The worst window must beat the worst window of nearly every fair world, which
corrects for the many that were tried.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from scipy import ndimage

from spatialfair_core.arrays import ratio
from spatialfair_core.audit.chance import p_values
from spatialfair_core.audit.fair_worlds import FairWorlds
from spatialfair_core.audit.quilts import WORLDS
from spatialfair_core.metrics.families import LEVEL
from spatialfair_core.metrics.metric import MIN_SUPPORT, typical_weight

_SIZE_RATIO = 1.35
_MOST_WINDOWS = 20
_SMALLEST_SIDE = 4
_MOST_GROUND = 0.5  # more than this is no spot


@dataclass(frozen=True)
class HotSpot:
    """A region that is served significantly worse. `outline` is in pixel space."""

    outline: shapely.Geometry
    p_value: float
    score: float


def find_hot_spots(worlds: FairWorlds) -> list[HotSpot]:
    """The most significant first. Windows that touch are joined."""
    sides = _sides(worlds)
    if not sides:
        return []
    totals = worlds.totals
    expected = worlds.mix.expected(totals) if worlds.mix else totals
    residuals = worlds.score.excess_errors(totals, expected).astype(np.float32)
    scales = _scales(worlds, sides)
    chunks = np.array_split(np.arange(WORLDS), WORLDS // 20)
    worst = np.concatenate([_worst_by_size(worlds, residuals, each, scales) for each in chunks])
    # Clumping inflates sizes unequally, so each is measured against its own fair worlds.
    usual, spread = worst.mean(axis=0), worst.std(axis=0) + 1e-9
    fair_extremes = ((worst - usual) / spread).max(axis=1)

    windows: list[tuple[shapely.Geometry, float, np.ndarray]] = []
    found, tried = np.zeros((2, *worlds.present.shape), bool)
    for _ in range(_MOST_WINDOWS):
        excesses = list(_statistics(worlds.as_raster(residuals) * ~tried, scales))
        peaks = np.array([each.max() for each in excesses])
        p_by_size = p_values((peaks - usual) / spread, fair_extremes)
        if p_by_size.min() > LEVEL or peaks.max() <= 0:
            break
        size = int(np.where(p_by_size <= LEVEL, peaks, -np.inf).argmax())
        corner = np.unravel_index(excesses[size].argmax(), excesses[size].shape)
        (top, left), side = np.multiply(corner, _stride(sides[size])), sides[size]
        window = np.zeros_like(found)
        window[top : top + side, left : left + side] = True
        tried |= window
        if _is_hot_spot(worlds, found, window):
            found |= window
            windows.append((_outline(worlds, top, left, side), float(p_by_size.min()), window))
    spots = {}
    for outline in shapely.get_parts(shapely.union_all([each[0] for each in windows])):
        own = [at for at, each in enumerate(windows) if each[0].within(outline)]
        tiles = np.any([windows[at][2] for at in own], axis=0)[worlds.present]
        score = float(worlds.score(totals[tiles].sum(axis=0)))
        spots[own[0]] = HotSpot(outline, windows[own[0]][1], score)
    return [spots[first] for first in sorted(spots)]


def _is_hot_spot(worlds: FairWorlds, found: np.ndarray, window: np.ndarray) -> bool:
    """The scan counts errors. Is a window worse by the score itself, also once it is joined?"""
    regions, _ = ndimage.label(found | window)
    if (regions[worlds.present] > 0).mean() > _MOST_GROUND:
        return False
    joined = regions == regions[window][0]
    totals = np.stack([worlds.totals[m[worlds.present]].sum(axis=0) for m in (window, joined)])
    gaps = np.array([worlds.score(totals), worlds.score.firm(totals)]) - worlds.overall
    return bool(np.all(worlds.score.unit.sign * gaps < 0))


def _sides(worlds: FairWorlds) -> list[int]:
    """From the reach of the clumps up to half of the ground, in tiles."""
    smallest = max(_SMALLEST_SIDE, worlds.quilts.reach)
    largest = min(*worlds.present.shape, np.sqrt(worlds.present.sum() * _MOST_GROUND))
    sides = np.unique((smallest * _SIZE_RATIO ** np.arange(30)).round().astype(int))
    return sides[sides <= largest].tolist()


def _scales(worlds: FairWorlds, sides: list[int]) -> dict[int, np.ndarray]:
    """By side, what turns excess errors into score statistics, the likelihood ratio's twins."""
    variances, scales = worlds.crowding.variances, {}
    # For one class, ground that lacks it counts too where it is mapped there.
    trials = worlds.score.errors(worlds.totals)[1] / typical_weight(worlds.totals)
    integrals = [_integral(worlds.as_raster(each)) for each in (variances, trials)]
    for side in sides:
        inside, support = (_window_sums(each, side) for each in integrals)
        share = (inside / variances.sum()).clip(0, 1)
        usable = (support >= MIN_SUPPORT) & (share >= share.max() / 5) & (share <= 1 / 2)
        scales[side] = ratio(usable, np.sqrt(share * (1 - share))).astype(np.float32)
    return scales


def _statistics(excess_errors: np.ndarray, scales: dict[int, np.ndarray]) -> Iterator[np.ndarray]:
    """For each side, the score statistic of every window."""
    summed = _integral(excess_errors)
    return (_window_sums(summed, side) * scale for side, scale in scales.items())


def _worst_by_size(
    worlds: FairWorlds, residuals: np.ndarray, chunk: np.ndarray, scales: dict[int, np.ndarray]
) -> np.ndarray:
    residuals, variances = residuals[worlds.quilts.sources[chunk]], worlds.crowding.variances
    residuals -= residuals.mean(axis=1, keepdims=True)
    # A tile at the coast holds fewer pixels than the one that was copied to it, and varies less.
    residuals *= np.sqrt(variances / variances.mean())
    peaks = [each.max(axis=(1, 2)) for each in _statistics(worlds.as_raster(residuals), scales)]
    return np.stack(peaks, axis=1) * worlds.quilts.widening[chunk, None]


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
    return box.intersection(worlds.frame.outline)
