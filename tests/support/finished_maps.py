"""Finished maps with a known truth, and reference points drawn from it."""

import numpy as np
import shapely
from scipy import ndimage

from tests.support.rasters import ORIGIN, UTM, feature, write_geojson

VALUES = np.array([10, 20, 30], "uint8")


def noisy_map(seed, side=200, bias=1.5):
    """Patches, and probabilities with speckle that favour the first class in the east."""
    rng = np.random.default_rng(seed)
    truth = ndimage.gaussian_filter(rng.normal(size=(3, side, side)), (0, 4, 4)).argmax(0)
    logits = 1.5 * (truth == np.arange(3)[:, None, None]) + rng.normal(size=(3, side, side))
    logits[0, :, 2 * side // 3 :] += bias
    return (np.exp(logits) / np.exp(logits).sum(0)).astype("float32"), VALUES[truth]


def unimprovable_map(seed, side=200):
    """The truth is drawn from the probabilities, pixel by pixel, so nothing can beat them."""
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet([0.5] * 3, (side, side)).transpose(2, 0, 1)
    truth = (rng.random((side, side)) > probabilities.cumsum(0)[:2]).sum(0)
    return probabilities.astype("float32"), VALUES[truth]


def write_points(path, truth, count, seed=0, names=None):
    label = names.get if names else int
    chosen = np.random.default_rng(seed).choice(truth.size, count, replace=False)
    features = [
        feature(shapely.Point(ORIGIN @ (col + 0.5, row + 0.5)), label=label(truth[row, col]))
        for row, col in zip(*np.divmod(chosen, truth.shape[1]), strict=True)
    ]
    return write_geojson(path, features, UTM)
