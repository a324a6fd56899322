"""How far a map's errors clump, from their autocovariance."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

# Structure wider than this share of the map is not clumping but a regional difference.
WIDEST_CLUMP = 1 / 10
_FADED = 0.25
_REACH_MARGIN = 1.2


@dataclass(frozen=True)
class Clumping:
    """How far errors clump. `reach` is in tiles, and 0 where tiles are independent.

    `variance` is what one tile adds to the variance of a sum over a large area, and
    `degrees_of_freedom` says how well that is known. `residuals` are what was measured.
    """

    reach: int
    variance: float
    degrees_of_freedom: float
    residuals: np.ndarray


def measure_clumping(residuals: np.ndarray, present: np.ndarray) -> Clumping:
    """From (layers, tiles) residuals of the tiles that are `present`. The layers' variances add."""
    count, rasters = int(present.sum()), np.zeros((len(residuals), *present.shape))
    rasters[:, present] = residuals
    products, pairs = _sums_by_distance(rasters), _sums_by_distance(present[None].astype(float))
    covariance = products / np.maximum(pairs, 1)
    side = np.sqrt(count)
    reach = _reach(covariance, pairs, max(1, min(round(WIDEST_CLUMP * side), len(pairs) // 2 - 1)))
    if not reach:
        return Clumping(0, covariance[0], np.inf, residuals)

    # A regional difference adds the same covariance at all short distances. Taking off what is
    # left in a ring beyond the reach removes it, and also the bias from not knowing the mean.
    inner, ring = slice(reach + 1), slice(reach + 1, 2 * reach + 1)
    plateau = products[ring].sum() / max(pairs[ring].sum(), 1)
    variance = (products[inner].sum() - plateau * pairs[inner].sum()) / count
    neighbours = pairs[inner].sum() / count
    return Clumping(reach, variance, max(3, 1.5 * count / neighbours), residuals)


def _reach(covariance: np.ndarray, pairs: np.ndarray, widest: int) -> int:
    """Where the covariance has levelled off.

    Its fall from distance h to 2h peaks near the size of the clumps and then fades, whereas for a
    regional difference that fall keeps on growing.
    """
    lags = np.arange(1, (len(covariance) + 1) // 2)
    if len(lags) < 2:
        return 0
    fall = covariance[lags] - covariance[2 * lags]
    noise = covariance[0] * np.sqrt(3 / np.maximum(pairs[lags], 1))
    ahead = np.minimum(np.ceil(1.5 * lags).astype(int), len(lags)) - 1
    peaks = np.flatnonzero(((fall > 3 * noise) & (fall >= fall[ahead]))[:widest])
    for first in peaks:
        peak = first + int(fall[first : ahead[first] + 1].argmax())
        later = fall[peak : 4 * lags[peak]]
        if fall[peak] - later.min() > 3 * noise[peak]:  # or it was only a ripple on a rising fall
            faded = np.flatnonzero(later <= _FADED * fall[peak])
            end = lags[peak + (faded[0] if len(faded) else later.argmin())]
            return int(min(round(_REACH_MARGIN * end), lags[-1]))
    return 0


def _sums_by_distance(rasters: np.ndarray) -> np.ndarray:
    """The sum of products over all layers and ordered pairs of tiles, by their rounded distance."""
    shape = [fft.next_fast_len(2 * n, real=True) for n in rasters.shape[1:]]
    products = fft.irfft2((np.abs(fft.rfft2(rasters, shape)) ** 2).sum(axis=0), shape)
    down, across = (np.minimum(np.arange(n), n - np.arange(n)) for n in shape)
    distances = np.hypot(down[:, None], across).round().astype(int)
    return np.bincount(distances.ravel(), products.ravel())[: max(rasters.shape[1:])]
